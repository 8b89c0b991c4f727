// What the server says about seats. A reconnect may repeat news, which is then dropped, and a
// message may be about a seat that has since closed.
#include "client/lib/client.h"
#include "common/base/text.h"
#include "proto/scene_codec.h"

static SimtraceSeat *find_seat(const SimtraceClient *client, SeatNumber number)
{
    return map_get(&client->open_seats, (uint64_t)number);
}

static void queue_event(SimtraceSeat *seat, SimtraceEventType type)
{
    array_push(&seat->client->events, (PendingEvent){type, seat, seat->state});
}

static void on_welcome(SimtraceClient *client)
{
    list_for_each (seat, &client->seats, SimtraceSeat, link)
        if (find_seat(client, seat->join.seat))
            client_seat_announce(seat);
}

static bool on_joined(SimtraceClient *client, const Message *message, Error *error)
{
    Joined joined = {0};
    if (!message_read(message, &MESSAGE_JOINED, &joined, error))
        return false;
    SimtraceSeat *seat = find_seat(client, joined.seat);
    if (!seat || seat->has_joined)
        return true;
    seat->has_joined = true;
    seat->joined = joined;
    seat->joined.scene = (Span){0};
    return scene_decode(joined.scene, NULL, &seat->scene, error);
}

static SimtraceState state_of(const Step *step)
{
    return (SimtraceState){
        .frame = step->sim_frame,
        .last = step->last,
        .filled = step->filled,
        .collision = step->collision,
        .reward = step->reward,
        .state_hash = step->state_hash,
        .shots_fired = step->shots_fired,
        .shots_hit = step->shots_hit,
        .last_shot_actor = step->last_shot_actor,
        .filled_frames = step->filled_frames,
        .early_frames = step->early_frames,
    };
}

static bool on_step(SimtraceSeat *seat, const Step *step, const Snapshot *snapshot, Error *error)
{
    if (!seat->has_state || step->sim_frame > seat->state.frame) {
        const PawnState *pawn = snapshot_find_pawn(snapshot, seat->joined.pawn);
        client_seat_foresee(seat, step->sim_frame, snapshot);
        if (!pawn || !snapshot_apply(snapshot, &seat->scene, NULL))
            return error_input(error, "a snapshot does not fit its scene");
        seat->has_state = true;
        seat->pawn = *pawn;
        seat->state = state_of(step);
        client_describe_pawn(pawn, &seat->scene, &seat->state);
        seat->seen_world_frame = snapshot->world_frame;
        client_seat_reconcile(seat);
        client_seat_hear_report(seat, step);
        queue_event(seat, SIMTRACE_EVENT_STATE);
    }
    if (!seat->in_step)
        client_seat_catch_up(seat);
    return true;
}

static bool on_steps(SimtraceClient *client, const Message *message, Error *error)
{
    bool failed = false;
    for (Cursor entries = cursor_over(message->body, &failed); entries.remaining > 0;) {
        Step step;
        if (!step_read(&entries, &step, &client->snapshot, error))
            return false;
        SimtraceSeat *seat = find_seat(client, step.seat);
        if (seat && seat->has_joined && !seat->ended &&
            !on_step(seat, &step, &client->snapshot, error))
            return false;
    }
    return !failed || error_input(error, "the body of a steps message must be an array");
}

static bool on_ended(SimtraceClient *client, const Message *message, Error *error)
{
    Ended ended = {0};
    if (!message_read(message, &MESSAGE_ENDED, &ended, error))
        return false;
    SimtraceSeat *seat = find_seat(client, ended.seat);
    if (seat && !seat->ended) {
        seat->ended = true;
        TEXT_COPY(seat->closed.end_reason, ended.end_reason);
        queue_event(seat, SIMTRACE_EVENT_ENDED);
    }
    return true;
}

static bool on_closed(SimtraceClient *client, const Message *message, Error *error)
{
    Closed closed = {0};
    if (!message_read(message, &MESSAGE_CLOSED, &closed, error))
        return false;
    SimtraceSeat *seat = find_seat(client, closed.seat);
    if (seat) {
        seat->ended = true;
        seat->closed = closed;
        map_remove(&client->open_seats, (uint64_t)closed.seat);
        queue_event(seat, SIMTRACE_EVENT_CLOSED);
    }
    return true;
}

void client_on_message(void *object, const Message *message)
{
    SimtraceClient *client = object;
    Error error;
    // A type that this version does not know is ignored, which lets later servers add some.
    bool ok = true;
    if (message_is(message, &MESSAGE_STEPS))
        ok = on_steps(client, message, &error);
    else if (message_is(message, &MESSAGE_JOINED))
        ok = on_joined(client, message, &error);
    else if (message_is(message, &MESSAGE_ENDED))
        ok = on_ended(client, message, &error);
    else if (message_is(message, &MESSAGE_CLOSED))
        ok = on_closed(client, message, &error);
    else if (message_is(message, &MESSAGE_WELCOME))
        on_welcome(client);
    if (!ok)
        uplink_fail(&client->link, &error);
}
