#include "server/daemon/core/presence.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#define ANSWER_TIMEOUT_NS (END_ANSWER_TIMEOUT_S * NS_PER_S)

static int64_t silence_ns(const Ticket *ticket)
{
    const Ports *ports = &ticket->server->ports;
    return ports->silence_ns(ports->context, ticket->audience.connection->peer);
}

static bool has_stopped_acting(const Ticket *ticket)
{
    const Seat *seat = ticket->seat;
    int32_t heard_frames = MAX(seat->inputs.arrived_frames, ticket->resumed_frame);
    return seat->is_stalled ||
           seat->inputs.next_frame - heard_frames >= END_ANSWER_TIMEOUT_S * FRAMES_PER_SECOND;
}

static bool is_gone(const Ticket *ticket)
{
    const Seat *seat = ticket->seat;
    // Revoking an invite aborts its episodes and closes its connections at the same moment.
    if (!ticket->audience.connection)
        return seat->ending.reason != END_MANUAL_ABORT || has_stopped_acting(ticket);
    // A person's game acts in every frame unless it is paused. Its connection proves less, because
    // a gateway answers for a page that it has yet to miss.
    bool must_act = seat->recording->episode.setup.mode == MODE_HUMAN && !seat->pause.is_asked;
    return has_stopped_acting(ticket) && (must_act || silence_ns(ticket) >= ANSWER_TIMEOUT_NS);
}

static void explain_absence(Recording *recording)
{
    if (!recording->failure_message[0])
        TEXT_COPY(recording->failure_message, "the client was away when the episode ended");
}

void presence_check(Ticket *ticket)
{
    Seat *seat = ticket->seat;
    Server *server = ticket->server;
    bool was_aborted_by_client = seat->ending.after_queued_actions;
    if (!seat->recording || seat->ending.status != STATUS_COMPLETE || was_aborted_by_client)
        return;
    bool played_last_frame = seat->inputs.arrived_frames >= seat->inputs.next_frame;
    bool may_be_orphaned = server->was_released && seat->ending.reason == END_MANUAL_ABORT;
    if (played_last_frame && !may_be_orphaned)
        return;
    if (is_gone(ticket)) {
        seat->ending.status = STATUS_INCOMPLETE;
        explain_absence(seat->recording);
    } else if (ticket->audience.connection && seat->recording->episode.frame_count > 0) {
        recording_defer_status(seat->recording);
        ticket->ended_ns = ports_now_ns(&server->ports);
        list_append(&server->unconfirmed_tickets, &ticket->unconfirmed_link);
    }
}

void presence_update(Server *server)
{
    list_for_each (ticket, &server->unconfirmed_tickets, Ticket, unconfirmed_link) {
        int64_t waited_ns = ports_now_ns(&server->ports) - ticket->ended_ns;
        bool is_connected = ticket->audience.connection != NULL;
        // The transport counts in whole milliseconds.
        bool has_answered = is_connected && silence_ns(ticket) <= waited_ns + NS_PER_MS;
        if (is_connected && !has_answered && waited_ns < ANSWER_TIMEOUT_NS)
            continue;
        list_unlink(&ticket->unconfirmed_link);
        if (!has_answered)
            explain_absence(ticket->seat->recording);
        recording_set_status(ticket->seat->recording,
                             has_answered ? STATUS_COMPLETE : STATUS_INCOMPLETE);
    }
}
