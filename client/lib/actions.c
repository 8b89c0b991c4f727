// Sends a seat's actions, pauses and aborts. Realtime actions are sent redundantly until
// acknowledged.
#include "client/lib/client.h"

// A realtime action travels in every packet until the server has it. This many fit a datagram, and
// an older one would be too late.
#define REPEATS_MAX 32

static bool is_realtime(const SimtraceSeat *seat)
{
    return seat->join.setup.pace == PACE_REALTIME;
}

static bool is_over(const SimtraceSeat *seat)
{
    return seat->ended || seat->aborted || seat->state.last;
}

static int32_t frame_of_next_action(const SimtraceSeat *seat)
{
    return MAX(seat->next_action_frame, seat->state.frame + 1);
}

static bool can_send(const SimtraceSeat *seat)
{
    return seat->is_synced && seat->client->link.state == SERVER_CONNECTION_UP;
}

// Sends the unplayed actions from `first_frame` on.
static void send_actions(SimtraceSeat *seat, int32_t first_frame, Channel channel)
{
    ActionRun run;
    run.seat = seat->join.seat;
    run.seen_world_frame = seat->seen_world_frame;
    run.first_frame = MAX(first_frame, seat->state.frame + 1);
    run.count = seat->next_action_frame - run.first_frame;
    if (run.count <= 0 || !can_send(seat))
        return;
    for (int32_t i = 0; i < run.count; i++)
        run.inputs[i] = seat->inputs[(run.first_frame + i) % ACTION_WINDOW];
    Bytes *entry = &seat->client->entry;
    entry->count = 0;
    action_run_put(entry, &run);
    send_buffer_add_entry(&seat->client->link.send_buffer, channel, bytes_span(entry));
}

static void send_missing_actions(SimtraceSeat *seat)
{
    send_actions(seat, MAX(seat->pacer.arrived_frame + 1, seat->next_action_frame - REPEATS_MAX),
                 CHANNEL_UNRELIABLE);
}

void client_seat_on_timing_report(SimtraceSeat *seat, const Step *step)
{
    if (!is_realtime(seat))
        return;
    pacer_on_report(&seat->pacer, step->sim_frame,
                    MIN(step->sim_frame + step->early_frames, seat->next_action_frame - 1),
                    client_now_ns(seat->client));
    if (!seat->has_sent)
        send_missing_actions(seat);
    seat->has_sent = false;
}

int simtrace_seat_actions_due(const SimtraceSeat *seat)
{
    if (!seat->has_state || seat->is_follower || seat->is_paused || is_over(seat))
        return 0;
    int32_t last_due = is_realtime(seat)
                           ? pacer_due_frame(&seat->pacer, client_now_ns(seat->client))
                           : seat->state.frame + 1;
    last_due = MIN(last_due, seat->state.frame + ACTION_WINDOW);
    return MAX(last_due + 1 - frame_of_next_action(seat), 0);
}

static void send_abort(SimtraceSeat *seat)
{
    if (seat->aborted && can_send(seat))
        send_buffer_send(&seat->client->link.send_buffer, &MESSAGE_ABORT,
                         &(Abort){seat->join.seat});
}

static void send_pause(SimtraceSeat *seat)
{
    if (seat->is_paused && seat->pacer.has_started && can_send(seat))
        send_buffer_send(&seat->client->link.send_buffer, &MESSAGE_PAUSE,
                         &(PauseRequest){seat->join.seat, seat->next_action_frame});
}

void simtrace_pause(SimtraceSeat *seat)
{
    if (!is_realtime(seat) || seat->is_paused || is_over(seat))
        return;
    seat->is_paused = true;
    send_actions(seat, seat->pacer.arrived_frame + 1, CHANNEL_RELIABLE);
    send_pause(seat);
}

void simtrace_unpause(SimtraceSeat *seat)
{
    if (seat->is_paused && simtrace_seat_match_size(seat) == 1)
        pacer_restart(&seat->pacer, frame_of_next_action(seat), client_now_ns(seat->client));
    seat->is_paused = false;
}

void client_seat_take_over(SimtraceSeat *seat)
{
    if (seat->state.frame < 0)
        return;
    seat->next_action_frame = seat->state.frame + 1;
    seat->pacer = pacer_create(seat->join.lead, seat->next_action_frame);
    pacer_on_action(&seat->pacer, seat->next_action_frame, client_now_ns(seat->client));
    seat->is_paused = true;
}

void client_seat_resend(SimtraceSeat *seat)
{
    seat->is_synced = true;
    send_actions(seat, 0, CHANNEL_RELIABLE);
    send_pause(seat);
    send_abort(seat);
}

bool client_seat_act(SimtraceSeat *seat, const SimtraceAction *given, uint32_t buttons,
                     int32_t seen_world_frame, Error *error)
{
    Action action = action_from_public(given);
    action.declared = (uint16_t)buttons;
    int32_t frame = frame_of_next_action(seat);
    if (seat->is_follower)
        return error_input(error, "the seat only follows an episode, and cannot act");
    if (!action_clamp(&action))
        return error_input(error, "the action has a NaN or an infinity");
    if (is_over(seat))
        return true;
    if (!seat->has_state)
        return error_input(error, "the seat has no state yet. Wait for its first event");
    if (buttons && buttons >> simtrace_seat_button_count(seat))
        return error_input(
            error, "the action presses button %d, counting from 0, but the world declares %d",
            31 - __builtin_clz(buttons), simtrace_seat_button_count(seat));
    if (frame > seat->state.frame + ACTION_WINDOW)
        return error_input(error, "%d actions are waiting already. Call simtrace_poll",
                           ACTION_WINDOW);

    simtrace_unpause(seat);
    seat->inputs[frame % ACTION_WINDOW] = (Input){action, seen_world_frame};
    seat->next_action_frame = frame + 1;
    // A realtime world that has not started sends nothing that would prompt a repeat.
    if (!is_realtime(seat) || frame <= seat->pacer.first_frame + seat->pacer.margin_frames)
        send_actions(seat, frame, CHANNEL_RELIABLE);
    if (is_realtime(seat)) {
        pacer_on_action(&seat->pacer, frame, client_now_ns(seat->client));
        send_missing_actions(seat);
        seat->has_sent = true;
    }
    return true;
}

bool simtrace_act(SimtraceSeat *seat, const SimtraceAction *action, SimtraceError *error)
{
    return simtrace_act_with_buttons(seat, action, 0, error);
}

bool simtrace_act_with_buttons(SimtraceSeat *seat, const SimtraceAction *action, uint32_t buttons,
                               SimtraceError *error)
{
    Error problem;
    return client_seat_act(seat, action, buttons, seat->seen_world_frame, &problem) ||
           client_error_to_public(&problem, error);
}

int simtrace_seat_button_count(const SimtraceSeat *seat)
{
    return seat->buttons ? seat->buttons->count : 0;
}

bool simtrace_seat_button(const SimtraceSeat *seat, int index, SimtraceButton *button)
{
    if (index < 0 || index >= simtrace_seat_button_count(seat))
        return false;
    const ButtonDef *own = &seat->buttons->items[index];
    *button = (SimtraceButton){own->name, own->key, own->help};
    return true;
}

int simtrace_find_button(const SimtraceSeat *seat, const char *name)
{
    return seat->buttons ? button_set_find(seat->buttons, name) : -1;
}

void simtrace_abort(SimtraceSeat *seat)
{
    if (seat->ended || seat->aborted)
        return;
    seat->aborted = true;
    if (is_realtime(seat))
        send_actions(seat, seat->pacer.arrived_frame + 1, CHANNEL_RELIABLE);
    send_abort(seat);
}
