#include "server/daemon/core/ticket.h"

#include <sodium.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/daemon/core/guest.h"
#include "server/daemon/core/presence.h"

static uint64_t key_of(const char *token)
{
    char half[17];
    TEXT_COPY(half, token);
    return strtoull(half, NULL, 16);
}

static void detach(Ticket *ticket)
{
    if (ticket->audience.connection)
        map_remove(&ticket->audience.connection->tickets_by_seat,
                   (uint64_t)ticket->audience.number);
    ticket->audience.connection = NULL;
    list_unlink(&ticket->link);
}

static void attach(Ticket *ticket, Connection *connection, SeatNumber number)
{
    detach(ticket);
    ticket->audience = (Audience){connection, number, .seen_world_frame = -1};
    list_append(&connection->tickets, &ticket->link);
    map_put(&connection->tickets_by_seat, (uint64_t)number, ticket);
    connection->most_tickets = MAX(connection->most_tickets, connection->tickets.count);
}

// Telling the client

static void send_note(Ticket *ticket, const Note *note)
{
    SeatNote message = {ticket->audience.number, ticket->seat->frame.sim_frame + 1,
                        .data = {(const uint8_t *)note->data, strlen(note->data)}};
    TEXT_COPY(message.event, note->name);
    outbox_send(&ticket->audience.connection->outbox, &MESSAGE_NOTE, &message);
}

static void send_script_failure(Ticket *ticket)
{
    if (!ticket->script_failure || !ticket->audience.connection)
        return;
    ticket->script_failure->seat = ticket->audience.number;
    outbox_send(&ticket->audience.connection->outbox, &MESSAGE_SCRIPT_ERROR,
                ticket->script_failure);
}

// Unlike a note, it is kept for a client that is away.
static void report_first_script_failure(Ticket *ticket)
{
    const Match *match = ticket->seat->match;
    const ScriptFailure *failure = match->script_failure;
    if (!failure || ticket->script_failure)
        return;
    ticket->script_failure = memory_copy(failure, sizeof *failure);
    int32_t frames_ago = match->world->frame - match->script_failure_frame;
    ticket->script_failure->sim_frame = MAX(ticket->seat->frame.sim_frame - frames_ago, -1);
    send_script_failure(ticket);
}

static void send_ended(Ticket *ticket)
{
    if (ticket->last_step.last)
        bulletin_step(&ticket->audience, ticket->last_step, &ticket->last_snapshot,
                      CHANNEL_RELIABLE);
    Ended ended = {.seat = ticket->audience.number};
    TEXT_COPY(ended.end_reason, ticket->closed.end_reason);
    outbox_send(&ticket->audience.connection->outbox, &MESSAGE_ENDED, &ended);
}

static void spend(Ticket *ticket)
{
    ticket->closed.seat = ticket->audience.number;
    if (ticket->audience.connection)
        outbox_send(&ticket->audience.connection->outbox, &MESSAGE_CLOSED, &ticket->closed);
    detach(ticket);
    ticket->seat = NULL;
    list_append(&ticket->server->spent_tickets, &ticket->link);
}

// Following the seat

static void on_stepped(Ticket *ticket)
{
    const Match *match = ticket->seat->match;
    report_first_script_failure(ticket);
    if (ticket->audience.connection)
        ration_earn(&ticket->audience.connection->rations);
    if (match->world->pawns.items[ticket->seat->pawn].end_reason != END_NONE) {
        if (ticket->audience.connection)
            bulletin_assets(&ticket->audience, ticket->seat);
        // The world is about to go, and this step is sent with the news.
        ticket->last_step = bulletin_step_of(ticket->seat);
        world_snapshot_for(match->world, ticket->seat->pawn, -1, &ticket->last_snapshot);
    } else if (ticket->audience.connection && !ticket->seat->is_stalled) {
        bulletin_latest_step(&ticket->audience, ticket->seat,
                             match->pace == PACE_REALTIME ? CHANNEL_UNRELIABLE : CHANNEL_RELIABLE);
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
    Ticket *ticket = object;
    Server *server = ticket->server;
    switch (event->kind) {
    case SEAT_STEPPED:
        on_stepped(ticket);
        break;
    case SEAT_PAUSED:
        // No later step may come to make up for its loss.
        if (ticket->audience.connection)
            bulletin_latest_step(&ticket->audience, ticket->seat, CHANNEL_RELIABLE);
        break;
    case SEAT_NOTED:
        if (ticket->wants_notes && ticket->audience.connection && !event->seat->is_stalled)
            send_note(ticket, event->note);
        break;
    case SEAT_LEAVING:
        presence_check(ticket);
        break;
    case SEAT_ENDED:
        if (ticket->guest)
            ticket->guest->seats--;
        TEXT_COPY(ticket->closed.end_reason, END_REASON_NAMES[event->seat->ending.reason]);
        if (ticket->audience.connection)
            send_ended(ticket);
        break;
    case SEAT_CLOSED:
        describe_outcome(event->seat->recording, &ticket->closed);
        spend(ticket);
        tickets_forget_spent(server, MAX((size_t)server->config.max_seats, SEATS_DEFAULT));
        break;
    }
}

void ticket_issue(Seat *seat, Connection *connection, const Join *join)
{
    Server *server = seat->server;
    Ticket *ticket = memory_new(1, sizeof *ticket);
    ticket->server = server;
    ticket->seat = seat;
    ticket->wants_notes = join->notes;
    ticket->guest = connection->guest;
    if (ticket->guest)
        ticket->guest->seats++;
    do {
        uint8_t secret[(TOKEN_SIZE - 1) / 2];
        server->ports.random_bytes(server->ports.context, secret, sizeof secret);
        sodium_bin2hex(ticket->token, TOKEN_SIZE, secret, sizeof secret);
    } while (map_get(&server->tickets, key_of(ticket->token)));
    map_put(&server->tickets, key_of(ticket->token), ticket);
    seat_delegate_add(&seat->on_event, on_seat_event, ticket);
    attach(ticket, connection, join->seat);
    ration_earn(&connection->rations);
    match_find_early_script_failure(seat->match);
    report_first_script_failure(ticket);
    bulletin_joined(&ticket->audience, ticket->seat, ticket->token);
}

bool ticket_redeem(const char *token, Connection *connection, SeatNumber number)
{
    Ticket *ticket = map_get(&connection->server->tickets, key_of(token));
    if (!ticket || ticket->guest != connection->guest || strlen(token) != TOKEN_SIZE - 1 ||
        sodium_memcmp(ticket->token, token, TOKEN_SIZE) != 0)
        return false;
    attach(ticket, connection, number);
    send_script_failure(ticket);
    if (ticket->seat && ticket->seat->match) {
        ticket->resumed_frame = ticket->seat->inputs.next_frame;
        bulletin_joined(&ticket->audience, ticket->seat, ticket->token);
        return true;
    }
    send_ended(ticket);
    if (!ticket->seat)
        spend(ticket);
    return true;
}

void ticket_mark_absent(Ticket *ticket)
{
    Server *server = ticket->server;
    detach(ticket);
    ticket->expires_ns = ports_now_ns(&server->ports) + server->config.grace_s * NS_PER_S;
    list_append(&server->absent_tickets, &ticket->link);
}

void ticket_forfeit(Ticket *ticket)
{
    ticket->is_forfeited = true;
    seat_request_end(ticket->seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
}

void tickets_expire_absent(Server *server, int64_t now_ns)
{
    list_for_each (ticket, &server->absent_tickets, Ticket, link) {
        if (ticket->expires_ns > now_ns)
            return;
        list_unlink(&ticket->link);
        ticket_forfeit(ticket);
    }
}

void tickets_forget_spent(Server *server, size_t keep)
{
    while (server->spent_tickets.count > keep) {
        Ticket *ticket = LIST_ITEM(list_pop(&server->spent_tickets), Ticket, link);
        map_remove(&server->tickets, key_of(ticket->token));
        snapshot_free(&ticket->last_snapshot);
        free(ticket->script_failure);
        free(ticket);
    }
}
