#include "server/session/seat_session.h"

#include <sodium.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/messages/state_messages.h"

#define PREFETCH_ENTRIES_MAX 64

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
    session->subscriber =
        (Subscriber){connection, number, .seen_world_frame = -1,
                     .gets_objectives = !connection->participant, .events = session->events};
    list_append(&connection->sessions, &session->link);
    map_put(&connection->sessions_by_seat, (uint64_t)number, session);
    connection->rate_limits.most_sessions =
        MAX(connection->rate_limits.most_sessions, connection->sessions.count);
}

// Messages to the client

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
    Ended ended = {.seat = session->subscriber.number, .success = session->closed.success};
    TEXT_COPY(ended.end_reason, session->closed.end_reason);
    send_buffer_send(&session->subscriber.connection->send_buffer, &MESSAGE_ENDED, &ended);
}

static void close_session(SeatSession *session)
{
    session->closed.seat = session->subscriber.number;
    if (session->subscriber.connection)
        send_buffer_send(&session->subscriber.connection->send_buffer, &MESSAGE_CLOSED,
                         &session->closed);
    detach(session);
    session->seat = NULL;
    list_append(&session->table->ended, &session->link);
}

// Presence
//
// Decides whether a client was still there when its episode ended. A world can run to its end on
// filled frames long before a dead client's connection times out, and such an episode is
// `incomplete`.

static int64_t silence_ns(const SeatSession *session)
{
    const ServerIo *io = session->table->io;
    return io->silence_ns(io->context, session->subscriber.connection->peer);
}

static bool has_stopped_acting(const SeatSession *session)
{
    const Seat *seat = session->seat;
    int32_t heard_frames = MAX(seat->inputs.arrived_frames, session->resumed_frame);
    return seat->is_stalled ||
           seat->inputs.next_frame - heard_frames >= END_ANSWER_MIN_S * FRAMES_PER_SECOND;
}

// Revoking an invite aborts its episodes and closes its connections at the same moment.
static bool was_revoked(const SeatSession *session)
{
    return !session->subscriber.connection && session->seat->ending.reason == END_MANUAL_ABORT;
}

// A person's game acts in every frame unless it is paused. Its connection proves less, because a
// gateway answers for a page that it has yet to miss.
static bool must_act(const SeatSession *session)
{
    const Seat *seat = session->seat;
    return seat->recording->episode.setup.mode == MODE_HUMAN && !seat->pause.is_asked;
}

static int64_t answer_timeout_ns(const SeatSession *session)
{
    const SessionTable *table = session->table;
    if (session->is_abandoned || (table->matches->stopping && !session->subscriber.connection))
        return 0;
    int64_t grace_s = table->matches->stopping ? 0 : table->config->grace_s;
    return MAX(END_ANSWER_MIN_S, MIN(grace_s, END_ANSWER_MAX_S)) * NS_PER_S;
}

static void explain_absence(Recording *recording)
{
    if (!recording->failure_message[0])
        TEXT_COPY(recording->failure_message, "the client was away when the episode ended");
}

// Called as the seat leaves its match. If the client gave no action for the last frame, the
// episode's status waits until the client has acknowledged the end, or has resumed.
static void check_presence(SeatSession *session)
{
    Seat *seat = session->seat;
    SessionTable *table = session->table;
    bool was_aborted_by_client = seat->ending.after_queued_actions;
    if (!seat->recording || seat->ending.status != STATUS_COMPLETE || was_aborted_by_client)
        return;
    bool played_last_frame = seat->inputs.arrived_frames >= seat->inputs.next_frame;
    bool may_be_orphaned = table->was_released && seat->ending.reason == END_MANUAL_ABORT;
    if (played_last_frame && !may_be_orphaned)
        return;
    if (has_stopped_acting(session) && (must_act(session) || was_revoked(session))) {
        seat->ending.status = STATUS_INCOMPLETE;
        explain_absence(seat->recording);
    } else if (!was_revoked(session) && seat->recording->episode.frame_count > 0) {
        recording_defer_status(seat->recording);
        session->ended_ns = server_io_now_ns(table->io);
        list_append(&table->unconfirmed, &session->unconfirmed_link);
    }
}

void session_table_confirm_ends(SessionTable *table)
{
    list_for_each (session, &table->unconfirmed, SeatSession, unconfirmed_link) {
        int64_t waited_ns = server_io_now_ns(table->io) - session->ended_ns;
        bool is_connected = session->subscriber.connection != NULL;
        // The transport counts in whole milliseconds.
        bool has_answered = is_connected && silence_ns(session) <= waited_ns + NS_PER_MS;
        if (!has_answered && waited_ns < answer_timeout_ns(session))
            continue;
        list_unlink(&session->unconfirmed_link);
        if (!has_answered)
            explain_absence(session->seat->recording);
        recording_set_status(session->seat->recording,
                             has_answered ? STATUS_COMPLETE : STATUS_INCOMPLETE);
    }
}

// Seat events

static void on_stepped(SeatSession *session)
{
    const Match *match = session->seat->match;
    report_first_script_failure(session);
    if (session->events)
        step_events_finish_frame(session->events, session->seat,
                                 session->subscriber.seen_world_frame);
    if (session->subscriber.connection)
        rate_limit_add_credit(&session->subscriber.connection->rate_limits);
    if (match->world->pawns.items[session->seat->pawn].end_reason != END_NONE) {
        if (session->subscriber.connection)
            seat_updates_assets(&session->subscriber, session->seat);
        // The world is about to go, and this step is sent with the news.
        session->last_step = seat_updates_make_step(session->seat);
        session->subscriber.next_event_frame = 0; // it may be sent on another connection
        session->last_step.task_to_put =
            seat_updates_make_task(&session->subscriber, session->seat, -1, &session->last_task);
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
    TEXT_COPY(closed->end_reason, ending_name(&episode->ending));
    closed->success = ending_is_success(&episode->ending);
    TEXT_COPY(closed->message, recording->failure_message);
    if (episode->status == STATUS_COMPLETE) {
        TEXT_COPY(closed->code, "saved");
    } else if (episode->frame_count == 0) {
        TEXT_COPY(closed->code, "empty");
        TEXT_COPY(closed->message, "the episode ended before its first frame");
    } else {
        TEXT_COPY(closed->code, "incomplete");
        if (!closed->message[0])
            TEXT_COPY(closed->message, episode->ending.reason ? "the server was stopped"
                                                              : "the client was away for too long");
    }
}

static void free_events(SeatSession *session)
{
    if (session->events)
        step_events_free(session->events);
    free(session->events);
    session->subscriber.events = session->events = NULL;
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    SeatSession *session = object;
    SessionTable *table = session->table;
    switch (event->kind) {
    case SEAT_STEPPED:
        on_stepped(session);
        break;
    case SEAT_PAUSED:
        // No later step may come to make up for its loss.
        if (session->subscriber.connection)
            seat_updates_latest_step(&session->subscriber, session->seat, CHANNEL_RELIABLE);
        break;
    case SEAT_SCRIPT_EVENT:
        if (session->events)
            step_events_add_script_event(session->events, event->seat, event->note);
        if (session->wants_notes && session->subscriber.connection && !event->seat->is_stalled)
            send_note(session, event->note);
        break;
    case SEAT_LEAVING:
        check_presence(session);
        break;
    case SEAT_ENDED:
        free_events(session);
        if (session->user)
            session->user->seats--;
        TEXT_COPY(session->closed.end_reason, ending_name(&event->seat->result));
        session->closed.success = ending_is_success(&event->seat->result);
        if (session->subscriber.connection)
            send_ended(session);
        break;
    case SEAT_CLOSED:
        describe_outcome(event->seat->recording, &session->closed);
        close_session(session);
        session_table_forget_ended(table, MAX((size_t)table->config->max_seats, SEATS_DEFAULT));
        break;
    }
}

static SeatSession *create(SessionTable *table, Seat *seat, Connection *connection,
                           const Join *join)
{
    SeatSession *session = memory_new(1, sizeof *session);
    session->table = table;
    session->seat = seat;
    session->wants_notes = join->notes;
    if (join->events && seat->match->pace == PACE_LOCKSTEP)
        session->events = memory_new(1, sizeof *session->events);
    session->user = connection->user;
    if (session->user)
        session->user->seats++;
    TEXT_COPY(session->token, join->token);
    while (strlen(session->token) != TOKEN_SIZE - 1 ||
           map_get(&table->by_token, key_of(session->token))) {
        uint8_t secret[(TOKEN_SIZE - 1) / 2];
        table->io->random_bytes(table->io->context, secret, sizeof secret);
        sodium_bin2hex(session->token, TOKEN_SIZE, secret, sizeof secret);
    }
    map_put(&table->by_token, key_of(session->token), session);
    seat_delegate_add(&seat->on_event, on_seat_event, session);
    attach(session, connection, join->seat);
    rate_limit_add_credit(&connection->rate_limits);
    match_find_early_script_failure(seat->match);
    report_first_script_failure(session);
    return session;
}

void seat_session_create(SessionTable *table, Seat *seat, Connection *connection, const Join *join,
                         Span movers)
{
    SeatSession *session = create(table, seat, connection, join);
    seat_updates_joined(&session->subscriber, session->seat, session->token, movers);
}

void seat_session_create_restored(SessionTable *table, Seat *seat, Connection *connection,
                                  const Join *join)
{
    Restored restored = {join->seat};
    TEXT_COPY(restored.token, create(table, seat, connection, join)->token);
    send_buffer_send(&connection->send_buffer, &MESSAGE_RESTORED, &restored);
}

static SeatSession *find(const SessionTable *table, const char *token, const Connection *connection)
{
    SeatSession *session =
        strlen(token) == TOKEN_SIZE - 1 ? map_get(&table->by_token, key_of(token)) : NULL;
    bool is_own = session && session->user == connection->user &&
                  sodium_memcmp(session->token, token, TOKEN_SIZE) == 0;
    return is_own ? session : NULL;
}

bool seat_session_is_running(const SessionTable *table, const char *token,
                             const Connection *connection)
{
    const SeatSession *session = find(table, token, connection);
    return session && session->seat && session->seat->match && !session->seat->is_ending;
}

bool seat_session_resume(SessionTable *table, const char *token, Connection *connection,
                         SeatNumber number)
{
    SeatSession *session = find(table, token, connection);
    if (!session)
        return false;
    attach(session, connection, number);
    send_script_failure(session);
    if (session->seat && session->seat->match) {
        session->resumed_frame = session->seat->inputs.next_frame;
        seat_updates_joined(&session->subscriber, session->seat, session->token, (Span){0});
        return true;
    }
    send_ended(session);
    if (!session->seat)
        close_session(session);
    return true;
}

void seat_session_mark_absent(SeatSession *session)
{
    SessionTable *table = session->table;
    detach(session);
    session->expires_ns = server_io_now_ns(table->io) + table->config->grace_s * NS_PER_S;
    list_append(&table->absent, &session->link);
}

void seat_session_abandon(SeatSession *session)
{
    session->is_abandoned = true;
    seat_request_end(session->seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
}

void session_table_expire_absent(SessionTable *table, int64_t now_ns)
{
    list_for_each (session, &table->absent, SeatSession, link) {
        if (session->expires_ns > now_ns)
            return;
        list_unlink(&session->link);
        seat_session_abandon(session);
    }
}

void session_table_forget_ended(SessionTable *table, size_t keep)
{
    while (table->ended.count > keep) {
        SeatSession *session = LIST_ITEM(list_pop(&table->ended), SeatSession, link);
        map_remove(&table->by_token, key_of(session->token));
        snapshot_free(&session->last_snapshot);
        array_free(&session->last_task);
        free(session->script_failure);
        free(session);
    }
}

// No pass waits for one seat before it starts on the next.
void seat_sessions_prefetch(const Connection *connection, const msgpack_object *entries)
{
    const SeatSession *sessions[PREFETCH_ENTRIES_MAX];
    size_t count = 0;
    bool failed = false;
    for (Cursor rest = cursor_over(entries, &failed);
         rest.remaining > 0 && count < PREFETCH_ENTRIES_MAX;) {
        Cursor entry = cursor_array(&rest);
        uint64_t number = (uint64_t)cursor_int(&entry, INT64_MIN, INT64_MAX);
        if ((sessions[count] = map_get(&connection->sessions_by_seat, number)))
            memory_prefetch(sessions[count++], SEAT_SESSION_HOT_BYTES);
    }
    for (size_t i = 0; i < count; i++)
        PREFETCH_UP_TO(sessions[i]->seat, inputs.inputs);
    for (size_t i = 0; i < count; i++) {
        const Match *match = sessions[i]->seat->match;
        if (match) {
            __builtin_prefetch(&match->pace);
            __builtin_prefetch(&match->realtime_link.list);
            __builtin_prefetch(&match->world->frame);
        }
    }
}
