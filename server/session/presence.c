#include "server/session/presence.h"

#include "common/base/clock.h"
#include "common/base/text.h"

static int64_t silence_ns(const SeatSession *session)
{
    const ServerIo *io = &session->server->io;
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
    const Server *server = session->server;
    if (session->is_forfeited || (server->stopping && !session->subscriber.connection))
        return 0;
    int64_t grace_s = server->stopping ? 0 : server->config.grace_s;
    return MAX(END_ANSWER_MIN_S, MIN(grace_s, END_ANSWER_MAX_S)) * NS_PER_S;
}

static void explain_absence(Recording *recording)
{
    if (!recording->failure_message[0])
        TEXT_COPY(recording->failure_message, "the client was away when the episode ended");
}

void presence_check(SeatSession *session)
{
    Seat *seat = session->seat;
    Server *server = session->server;
    bool was_aborted_by_client = seat->ending.after_queued_actions;
    if (!seat->recording || seat->ending.status != STATUS_COMPLETE || was_aborted_by_client)
        return;
    bool played_last_frame = seat->inputs.arrived_frames >= seat->inputs.next_frame;
    bool may_be_orphaned = server->was_released && seat->ending.reason == END_MANUAL_ABORT;
    if (played_last_frame && !may_be_orphaned)
        return;
    if (has_stopped_acting(session) && (must_act(session) || was_revoked(session))) {
        seat->ending.status = STATUS_INCOMPLETE;
        explain_absence(seat->recording);
    } else if (!was_revoked(session) && seat->recording->episode.frame_count > 0) {
        recording_defer_status(seat->recording);
        session->ended_ns = server_io_now_ns(&server->io);
        list_append(&server->unconfirmed_tickets, &session->unconfirmed_link);
    }
}

void presence_update(Server *server)
{
    list_for_each (session, &server->unconfirmed_tickets, SeatSession, unconfirmed_link) {
        int64_t waited_ns = server_io_now_ns(&server->io) - session->ended_ns;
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
