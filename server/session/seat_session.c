#include "server/session/seat_session.h"

#include <sodium.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/session/presence.h"
#include "server/session/user.h"

static uint64_t key_of(const char *token)
{
    char half[17];
    TEXT_COPY(half, token);
    return strtoull(half, NULL, 16);
}

static void detach(SeatSession *session)
{
    if (session->subscriber.connection)
        map_remove(&session->subscriber.connection->sessions_by_seat,
                   (uint64_t)session->subscriber.number);
    session->subscriber.connection = NULL;
    list_unlink(&session->link);
}

static void attach(SeatSession *session, Connection *connection, SeatNumber number)
{
    detach(session);
    session->subscriber = (Subscriber){connection, number, .seen_world_frame = -1};
    list_append(&connection->sessions, &session->link);
    map_put(&connection->sessions_by_seat, (uint64_t)number, session);
    connection->most_sessions = MAX(connection->most_sessions, connection->sessions.count);
}

// Telling the client

static void send_note(SeatSession *session, const ScriptEvent *note)
{
    SeatScriptEvent message = {session->subscriber.number, session->seat->frame.sim_frame + 1,
                               .data = {(const uint8_t *)note->data, strlen(note->data)}};
    TEXT_COPY(message.event, note->name);
    send_buffer_send(&session->subscriber.connection->send_buffer, &MESSAGE_NOTE, &message);
}

static void send_script_failure(SeatSession *session)
{
    if (!session->script_failure || !session->subscriber.connection)
        return;
    session->script_failure->seat = session->subscriber.number;
    send_buffer_send(&session->subscriber.connection->send_buffer, &MESSAGE_SCRIPT_ERROR,
                     session->script_failure);
}

// Unlike a note, it is kept for a client that is away.
static void report_first_script_failure(SeatSession *session)
{
    const Match *match = session->seat->match;
    const ScriptFailure *failure = match->script_failure;
    if (!failure || session->script_failure)
        return;
    session->script_failure = memory_copy(failure, sizeof *failure);
    int32_t frames_ago = match->world->frame - match->script_failure_frame;
    session->script_failure->sim_frame = MAX(session->seat->frame.sim_frame - frames_ago, -1);
    send_script_failure(session);
}

static void send_ended(SeatSession *session)
{
    if (session->last_step.last)
        seat_updates_step(&session->subscriber, session->last_step, &session->last_snapshot,
                          CHANNEL_RELIABLE);
    Ended ended = {.seat = session->subscriber.number};
    TEXT_COPY(ended.end_reason, session->closed.end_reason);
    send_buffer_send(&session->subscriber.connection->send_buffer, &MESSAGE_ENDED, &ended);
}

static void spend(SeatSession *session)
{
    session->closed.seat = session->subscriber.number;
    if (session->subscriber.connection)
        send_buffer_send(&session->subscriber.connection->send_buffer, &MESSAGE_CLOSED,
                         &session->closed);
    detach(session);
    session->seat = NULL;
    list_append(&session->server->ended_sessions, &session->link);
}

// Following the seat

static void on_stepped(SeatSession *session)
{
    const Match *match = session->seat->match;
    report_first_script_failure(session);
    if (session->subscriber.connection)
        rate_limit_add_credit(&session->subscriber.connection->rate_limits);
    if (match->world->pawns.items[session->seat->pawn].end_reason != END_NONE) {
        if (session->subscriber.connection)
            seat_updates_assets(&session->subscriber, session->seat);
        // The world is about to go, and this step is sent with the news.
        session->last_step = seat_updates_step_of(session->seat);
        world_snapshot_for(match->world, session->seat->pawn, -1, &session->last_snapshot);
    } else if (session->subscriber.connection && !session->seat->is_stalled) {
        seat_updates_latest_step(&session->subscriber, session->seat,
                                 match->pace == PACE_REALTIME ? CHANNEL_UNRELIABLE
                                                              : CHANNEL_RELIABLE);
    }
}

static void describe_outcome(const Recording *recording, Closed *closed)
{
    if (!recording) {
        TEXT_COPY(closed->code, "unrecorded");
        TEXT_COPY(closed->message, "the server has no store");
        return;
    }
    const EpisodeRow *episode = &recording->episode;
    closed->frame_count = episode->frame_count;
    closed->filled_frames = episode->filled_frames;
    closed->capture_frames = episode->capture_frames;
    closed->capture_dropped = episode->capture_dropped;
    closed->script_errors = episode->script_errors;
    TEXT_COPY(closed->episode_id, episode->episode_id);
    TEXT_COPY(closed->end_reason, END_REASON_NAMES[episode->end_reason]);
    TEXT_COPY(closed->message, recording->failure_message);
    if (episode->status == STATUS_COMPLETE) {
        TEXT_COPY(closed->code, "saved");
    } else if (episode->frame_count == 0) {
        TEXT_COPY(closed->code, "empty");
        TEXT_COPY(closed->message, "the episode ended before its first frame");
    } else {
        TEXT_COPY(closed->code, "incomplete");
        if (!closed->message[0])
            TEXT_COPY(closed->message, episode->end_reason ? "the server was stopped"
                                                           : "the client was away for too long");
    }
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    SeatSession *session = object;
    Server *server = session->server;
    switch (event->kind) {
    case SEAT_STEPPED:
        on_stepped(session);
        break;
    case SEAT_PAUSED:
        // No later step may come to make up for its loss.
        if (session->subscriber.connection)
            seat_updates_latest_step(&session->subscriber, session->seat, CHANNEL_RELIABLE);
        break;
    case SEAT_NOTED:
        if (session->wants_notes && session->subscriber.connection && !event->seat->is_stalled)
            send_note(session, event->note);
        break;
    case SEAT_LEAVING:
        presence_check(session);
        break;
    case SEAT_ENDED:
        if (session->user)
            session->user->seats--;
        TEXT_COPY(session->closed.end_reason, END_REASON_NAMES[event->seat->ending.reason]);
        if (session->subscriber.connection)
            send_ended(session);
        break;
    case SEAT_CLOSED:
        describe_outcome(event->seat->recording, &session->closed);
        spend(session);
        sessions_forget_ended(server, MAX((size_t)server->config.max_seats, SEATS_DEFAULT));
        break;
    }
}

void seat_session_create(Seat *seat, Connection *connection, const Join *join)
{
    Server *server = seat->server;
    SeatSession *session = memory_new(1, sizeof *session);
    session->server = server;
    session->seat = seat;
    session->wants_notes = join->notes;
    session->user = connection->user;
    if (session->user)
        session->user->seats++;
    do {
        uint8_t secret[(TOKEN_SIZE - 1) / 2];
        server->io.random_bytes(server->io.context, secret, sizeof secret);
        sodium_bin2hex(session->token, TOKEN_SIZE, secret, sizeof secret);
    } while (map_get(&server->sessions, key_of(session->token)));
    map_put(&server->sessions, key_of(session->token), session);
    seat_delegate_add(&seat->on_event, on_seat_event, session);
    attach(session, connection, join->seat);
    rate_limit_add_credit(&connection->rate_limits);
    match_find_early_script_failure(seat->match);
    report_first_script_failure(session);
    seat_updates_joined(&session->subscriber, session->seat, session->token);
}

bool seat_session_resume(const char *token, Connection *connection, SeatNumber number)
{
    SeatSession *session = map_get(&connection->server->sessions, key_of(token));
    if (!session || session->user != connection->user || strlen(token) != TOKEN_SIZE - 1 ||
        sodium_memcmp(session->token, token, TOKEN_SIZE) != 0)
        return false;
    attach(session, connection, number);
    send_script_failure(session);
    if (session->seat && session->seat->match) {
        session->resumed_frame = session->seat->inputs.next_frame;
        seat_updates_joined(&session->subscriber, session->seat, session->token);
        return true;
    }
    send_ended(session);
    if (!session->seat)
        spend(session);
    return true;
}

void seat_session_mark_absent(SeatSession *session)
{
    Server *server = session->server;
    detach(session);
    session->expires_ns = server_io_now_ns(&server->io) + server->config.grace_s * NS_PER_S;
    list_append(&server->absent_sessions, &session->link);
}

void seat_session_abandon(SeatSession *session)
{
    session->is_forfeited = true;
    seat_request_end(session->seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
}

void sessions_expire_absent(Server *server, int64_t now_ns)
{
    list_for_each (session, &server->absent_sessions, SeatSession, link) {
        if (session->expires_ns > now_ns)
            return;
        list_unlink(&session->link);
        seat_session_abandon(session);
    }
}

void sessions_forget_ended(Server *server, size_t keep)
{
    while (server->ended_sessions.count > keep) {
        SeatSession *session = LIST_ITEM(list_pop(&server->ended_sessions), SeatSession, link);
        map_remove(&server->sessions, key_of(session->token));
        snapshot_free(&session->last_snapshot);
        free(session->script_failure);
        free(session);
    }
}
