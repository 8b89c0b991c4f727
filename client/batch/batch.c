// Steps many lockstep seats at once.
#include "client/batch/batch.h"

#include <math.h>

#include "client/batch/slot_history.h"
#include "common/base/hash.h"
#include "common/base/text.h"

#define WAIT_MS 100

static_assert(BUTTONS_MAX == SIMTRACE_BUTTONS_MAX, "the header has the model's limit");
static_assert(ID_SIZE <= sizeof((SimtraceSlot){0}.episode_id), "an episode's id must fit");

SimtraceBatch *batch_open(const SimtraceConnectOptions *server, Transport *transport,
                          const SimtraceBatchOptions *options, SimtraceError *error)
{
    SimtraceBatchOptions resolved = *options;
    resolved.slots = options->slots ? options->slots : 1;
    resolved.frame_skip = options->frame_skip ? options->frame_skip : 1;
    resolved.look_limit = options->look_limit > 0 ? options->look_limit : ACTION_LOOK_MAX;
    if (resolved.slots < 1 || resolved.slots > SEATS_MAX || resolved.frame_skip < 1 ||
        resolved.frame_skip > ACTION_WINDOW) {
        Error problem;
        error_set(&problem, ERROR_INPUT, "a batch has 1 to %d seats, and a frame_skip of 1 to %d",
                  SEATS_MAX, ACTION_WINDOW);
        client_error_to_public(&problem, error);
        if (transport)
            transport->methods->destroy(transport);
        return NULL;
    }
    SimtraceClient *client =
        transport ? client_connect_over(transport, server, error) : simtrace_connect(server, error);
    if (!client)
        return NULL;
    SimtraceBatch batch = {client, simtrace_painter_create(resolved.threads), resolved,
                           memory_new((size_t)resolved.slots, sizeof(Slot)),
                           memory_new((size_t)resolved.slots, sizeof(SimtraceSeat *))};
    return memory_copy(&batch, sizeof batch);
}

SimtraceBatch *simtrace_batch_open(const SimtraceConnectOptions *server,
                                   const SimtraceBatchOptions *options, SimtraceError *error)
{
    return batch_open(server, NULL, options, error);
}

static void free_slot(SimtraceBatch *batch, Slot *slot)
{
    replay_stop(batch, slot);
    step_log_free(&slot->log);
    array_free(&slot->events);
    match_bots_leave(&slot->bots);
    if (slot->expert)
        expert_destroy(slot->expert);
}

void simtrace_batch_close(SimtraceBatch *batch)
{
    if (!batch)
        return;
    for (int slot = 0; slot < batch->options.slots; slot++)
        free_slot(batch, &batch->slots[slot]);
    map_free(&batch->client->open_seats); // so that none is waited for
    simtrace_close(batch->client);
    simtrace_painter_destroy(batch->painter);
    array_free(&batch->dropped_states);
    free(batch->slots);
    free((void *)batch->seats);
    free(batch);
}

void batch_clear_slot(SimtraceBatch *batch, int slot)
{
    SimtraceSeat *seat = batch->seats[slot];
    free_slot(batch, &batch->slots[slot]);
    if (batch->slots[slot].is_closed) {
        client_seat_destroy(seat);
    } else if (seat) {
        seat->user_data = NULL;
        simtrace_abort(seat);
    }
    batch->slots[slot] = (Slot){0};
    batch->seats[slot] = NULL;
}

bool simtrace_batch_set_fov(SimtraceBatch *batch, double fov_deg, SimtraceError *error)
{
    return simtrace_set_fov(batch->client, fov_deg, error);
}

void batch_end_button_query(SimtraceBatch *batch)
{
    if (batch->button_query)
        simtrace_abort(batch->button_query);
    batch->button_query = NULL;
}

bool batch_join(SimtraceBatch *batch, int slot, const SimtraceJoinOptions *options, bool with_bots,
                const BranchPoint *repeats, SimtraceError *error)
{
    if (with_bots && (!options || !options->match || !options->match[0] ||
                      options->match_size < 1 || options->match_size > WORLD_PAWNS_MAX))
        return client_error_to_public(
            &(Error){ERROR_INPUT, "bots need a match with a name and a size of 1 to 16"}, error);
    if (slot < 0 || slot >= batch->options.slots)
        return client_error_to_public(&(Error){ERROR_INPUT, "the batch has no such slot"}, error);
    batch_clear_slot(batch, slot);
    SimtraceJoinOptions own = options ? *options : (SimtraceJoinOptions){0};
    own.pace = SIMTRACE_PACE_LOCKSTEP;
    own.user_data = &batch->slots[slot];
    batch->seats[slot] = client_join(batch->client, &own, repeats, error);
    if (!batch->seats[slot] || !with_bots)
        return batch->seats[slot] != NULL;
    if (!own.scenario || !own.scenario[0])
        own.scenario = simtrace_server_scenario(batch->client);
    batch->has_bots = true;
    return match_bots_join(&batch->slots[slot].bots, batch->client, &own,
                           repeats ? repeats + 1 : NULL, error);
}

bool simtrace_batch_join(SimtraceBatch *batch, int slot, const SimtraceJoinOptions *options,
                         SimtraceError *error)
{
    return batch_join(batch, slot, options, false, NULL, error);
}

bool simtrace_batch_join_with_bots(SimtraceBatch *batch, int slot,
                                   const SimtraceJoinOptions *options, SimtraceError *error)
{
    return batch_join(batch, slot, options, true, NULL, error);
}

// Waiting

static bool report_lost_episode(const SimtraceSeat *seat, SimtraceError *error)
{
    const Closed *closed = &seat->closed;
    Error problem;
    if (!seat->has_joined)
        error_set(&problem, text_equal(closed->code, "invalid") ? ERROR_INPUT : ERROR_FAILED, "%s",
                  closed->message);
    else
        error_set(&problem, ERROR_FAILED, "the episode of seed %lld was cut short: %s",
                  (long long)seat->joined.seed,
                  text_equal(closed->end_reason, "manual_abort") ? "the server was stopped"
                  : closed->message[0]                           ? closed->message
                                                                 : closed->end_reason);
    return client_error_to_public(&problem, error);
}

static void add_reward(Slot *slot, const SimtraceState *state)
{
    // States are missed in a reconnect, or while a match goes on without the seat. Only then is the
    // total used, because subtracting rounds.
    if (slot->was_shown)
        slot->reward += state->frame == slot->frame + 1 ? state->reward
                                                        : state->total_reward - slot->total_reward;
    slot->frame = state->frame;
    slot->total_reward = state->total_reward;
}

static bool handle_bot_event(Slot *slot, const SimtraceEvent *event, SimtraceError *error)
{
    if (event->type != SIMTRACE_EVENT_CLOSED)
        return true;
    match_bots_remove(&slot->bots, event->seat);
    return event->seat->has_joined || report_lost_episode(event->seat, error);
}

static bool handle_event(SimtraceBatch *batch, const SimtraceEvent *event, SimtraceError *error)
{
    Slot *slot = event->seat->user_data;
    if (slot && event->type == SIMTRACE_EVENT_CLOSED)
        slot->is_unrestored |= client_seat_is_restoring(event->seat);
    if (slot && event->seat != batch->seats[slot - batch->slots])
        return handle_bot_event(slot, event, error);
    if (slot && event->type == SIMTRACE_EVENT_STATE)
        add_reward(slot, &event->state);
    if (event->type != SIMTRACE_EVENT_CLOSED)
        return true;
    if (event->seat == batch->layout_query) {
        batch->layout_answer = event->seat->closed;
        batch->layout_query = NULL;
    }
    if (event->seat == batch->button_query) {
        batch->button_query = NULL;
        return report_lost_episode(event->seat, error);
    }
    if (slot) {
        slot->is_closed = true;
        batch->client->seat_to_free = NULL;
    }
    // A match that ran to its end while the program paused has lost nothing that was played.
    bool ran_out = event->state.last && !text_equal(event->outcome.end_reason, "io_error");
    return !text_equal(event->outcome.code, "incomplete") || ran_out ||
           report_lost_episode(event->seat, error);
}

bool batch_has_answered(const SimtraceBatch *batch, int slot)
{
    const SimtraceSeat *seat = batch->seats[slot];
    if (seat->state.last)
        return seat->ended;
    // Only when it closes does it say why it was cut short.
    if (seat->ended)
        return batch->slots[slot].is_closed;
    return seat->has_state && seat->state.frame >= seat->next_action_frame - 1;
}

static bool have_all_answered(const SimtraceBatch *batch)
{
    // The last is usually the last to answer.
    for (int slot = batch->options.slots - 1; slot >= 0; slot--)
        if (!batch_has_answered(batch, slot))
            return false;
    return true;
}

static bool are_all_saved(const SimtraceBatch *batch)
{
    return batch->client->open_seats.count == 0;
}

SimtraceProgress batch_wait_until(SimtraceBatch *batch, bool (*is_done)(const SimtraceBatch *),
                                  SimtraceError *error)
{
    int64_t deadline_ns = clock_now_ns() + WAIT_MS * NS_PER_MS;
    if (batch->dropped_states.count > 0)
        batch_send_dropped_states(batch);
    for (;;) {
        bool is_idle = batch->client->events.count == 0;
        for (int slot = 0; is_idle && batch->replay_count > 0 && slot < batch->options.slots;
             slot++)
            if (batch->slots[slot].replay && !replay_advance(batch, slot, error))
                return SIMTRACE_FAILED;
        for (int slot = 0; is_idle && batch->has_bots && slot < batch->options.slots; slot++)
            match_bots_act(&batch->slots[slot].bots, batch->seats[slot]);
        if (is_idle && is_done(batch))
            return SIMTRACE_DONE;
        if (is_idle && clock_now_ns() >= deadline_ns)
            return SIMTRACE_WAITING;
        SimtraceEvent event;
        if (!simtrace_poll(batch->client, WAIT_MS, &event, error))
            return SIMTRACE_FAILED;
        if (event.type == SIMTRACE_EVENT_NONE)
            return SIMTRACE_WAITING;
        if (!handle_event(batch, &event, error))
            return SIMTRACE_FAILED;
    }
}

int simtrace_batch_script_error(const SimtraceBatch *batch, SimtraceScriptError *error)
{
    for (int slot = 0; slot < batch->options.slots; slot++)
        if (batch->seats[slot] && simtrace_seat_script_error(batch->seats[slot], error))
            return slot;
    return -1;
}

SimtraceProgress simtrace_batch_leave(SimtraceBatch *batch, SimtraceError *error)
{
    batch_end_button_query(batch);
    for (int slot = 0; slot < batch->options.slots; slot++)
        batch_clear_slot(batch, slot);
    return batch_wait_until(batch, are_all_saved, error);
}

// Stepping

static bool check_step(const SimtraceBatch *batch, const double *actions, int button_count,
                       Error *error)
{
    if (button_count < 0 || button_count > BUTTONS_MAX)
        return error_input(error, "button_count must be from 0 to %d", BUTTONS_MAX);
    for (int slot = 0; slot < batch->options.slots; slot++) {
        if (!batch->seats[slot])
            return error_input(error, "no episode is running. Start one first");
        if (actions && batch->slots[slot].was_shown && !batch_has_answered(batch, slot))
            return error_input(error, "the previous step is unfinished. Wait for it first");
    }
    int width = ACTION_STANDARD_NUMBERS + button_count;
    for (int slot = 0; actions && slot < batch->options.slots; slot++) {
        for (int i = 0; i < width; i++) {
            double number = *actions++;
            if (!isfinite(number))
                return error_input(error, "number %d of action %d is a NaN or an infinity", i,
                                   slot);
            int button = i - ACTION_STANDARD_NUMBERS;
            if (button >= 0 && number > 0.5 && batch->slots[slot].was_shown &&
                button >= simtrace_seat_button_count(batch->seats[slot]))
                return error_input(
                    error,
                    "number %d of action %d presses a button that its world does not declare", i,
                    slot);
        }
    }
    return true;
}

static float clamp_axis(double value, double limit)
{
    return (float)MAX(MIN(value, limit), -limit);
}

bool batch_play(const SimtraceBatch *batch, int slot, LoggedStep step, SimtraceError *error)
{
    SimtraceSeat *seat = batch->seats[slot];
    if (seat->ended || seat->state.last)
        return true;
    SimtraceAction action = {
        step.axes[0],           step.axes[1], step.axes[2], step.axes[3], step.flags & STEP_JUMPS,
        step.flags & STEP_FIRES};
    for (int i = 0; i < batch->options.frame_skip; i++) {
        if (!simtrace_act_with_buttons(seat, &action, step.buttons, error))
            return false;
        action.jump = action.fire = false;
    }
    Slot *own = &batch->slots[slot];
    if (own->has_expert_query)
        step.flags |= STEP_FOLLOWS_EXPERT_QUERY;
    own->has_expert_query = false;
    array_push(&own->log.recent, step);
    return true;
}

static bool act(const SimtraceBatch *batch, int slot, const double *numbers, int button_count,
                SimtraceError *error)
{
    double limit = MIN(batch->options.look_limit, ACTION_LOOK_MAX);
    LoggedStep step = {{clamp_axis(numbers[0], 1), clamp_axis(numbers[1], 1),
                        clamp_axis(numbers[2], limit), clamp_axis(numbers[3], limit)},
                       .flags = (numbers[4] > 0.5 ? STEP_JUMPS : 0) |
                                (numbers[5] > 0.5 ? STEP_FIRES : 0)};
    for (int i = 0; i < button_count; i++)
        step.buttons |= (uint16_t)((numbers[ACTION_STANDARD_NUMBERS + i] > 0.5) << i);
    return !batch->slots[slot].was_shown || batch_play(batch, slot, step, error);
}

static void take_events(const SimtraceSeat *seat, Slot *slot)
{
    slot->events.count = 0;
    if (!seat->task || seat->task->events.count == 0)
        return;
    array_push(&slot->events, '[');
    bytes_append(&slot->events, seat->task->events.items, seat->task->events.count);
    bytes_append(&slot->events, "]", sizeof "]");
    seat->task->events.count = 0;
}

void batch_return_events(const Slot *slot, SimtraceSeat *seat)
{
    if (slot->events.count > 0 && seat->task->events.count == 0)
        bytes_append(&seat->task->events, slot->events.items + 1, slot->events.count - sizeof "[]");
}

static void fill_result(const SimtraceSeat *seat, Slot *slot, SimtraceSlot *result)
{
    const SimtraceState *state = &seat->state;
    SimtraceVec3 position = state->position_cm, velocity = state->velocity_cm_s;
    SimtraceVec3 goal = state->goal_relative_cm;
    const double numbers[COUNT_OF(result->state)] = {
        position.x, position.y, position.z, state->pitch_deg, state->yaw_deg, 0,
        velocity.x, velocity.y, velocity.z, goal.x,           goal.y,         goal.z,
    };
    SimtracePawn pawn = {0};
    simtrace_own_pawn(seat, &pawn);
    *result = (SimtraceSlot){
        .reward = slot->reward, seat->joined.seed, state->frame, pawn.team, pawn.health};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        result->state[i] = (float)numbers[i];
    TEXT_COPY(result->episode_id, seat->joined.episode_id);
    TEXT_COPY(result->end_reason, seat->closed.end_reason);
    take_events(seat, slot);
    slot->reward = 0;
    slot->was_shown = true;
}

SimtraceProgress simtrace_batch_step(SimtraceBatch *batch, const double *actions,
                                     SimtraceSlot *results, const SimtraceImages *images,
                                     SimtraceError *error)
{
    return simtrace_batch_step_with_buttons(batch, actions, 0, results, images, error);
}

SimtraceProgress simtrace_batch_step_with_buttons(SimtraceBatch *batch, const double *actions,
                                                  int button_count, SimtraceSlot *results,
                                                  const SimtraceImages *images,
                                                  SimtraceError *error)
{
    int count = batch->options.slots;
    Error problem;
    if (!check_step(batch, actions, button_count, &problem)) {
        client_error_to_public(&problem, error);
        return SIMTRACE_FAILED;
    }
    for (int slot = 0; actions && slot < count; slot++)
        if (!act(batch, slot,
                 actions + (size_t)slot * (size_t)(ACTION_STANDARD_NUMBERS + button_count),
                 button_count, error))
            return SIMTRACE_FAILED;

    SimtraceProgress progress = batch_wait_until(batch, have_all_answered, error);
    if (progress != SIMTRACE_DONE || !results)
        return progress;
    for (int slot = 0; slot < count; slot++) {
        const SimtraceSeat *seat = batch->seats[slot];
        if (seat->ended && !seat->state.last) {
            report_lost_episode(seat, error);
            return SIMTRACE_FAILED;
        }
        fill_result(seat, &batch->slots[slot], &results[slot]);
    }
    bool ok = !images || simtrace_draw(batch->painter, batch->seats, count, images, error);
    return ok ? SIMTRACE_DONE : SIMTRACE_FAILED;
}

bool simtrace_batch_button(const SimtraceBatch *batch, int slot, int index, SimtraceButton *button)
{
    return slot >= 0 && slot < batch->options.slots && batch->seats[slot] &&
           simtrace_seat_button(batch->seats[slot], index, button);
}

void simtrace_batch_request_events(SimtraceBatch *batch)
{
    batch->client->wants_events = true;
}

void simtrace_batch_tasks(const SimtraceBatch *batch, SimtraceSlotTask *tasks, float *observations,
                          int number_count)
{
    for (int slot = 0; slot < batch->options.slots; slot++) {
        const SimtraceSeat *seat = batch->seats[slot];
        const Bytes *events = &batch->slots[slot].events;
        const char *instruction = seat ? simtrace_seat_instruction(seat) : "";
        tasks[slot] = (SimtraceSlotTask){
            instruction, *instruction ? hash_bytes(instruction, strlen(instruction), 0) : 0,
            events->count ? (const char *)events->items : NULL,
            seat && simtrace_seat_succeeded(seat)};
        const ReceivedTask *task = seat ? seat->task : NULL;
        for (int i = 0; i < number_count; i++)
            *observations++ =
                task && i < task->observations.number_count ? task->values.numbers[i] : 0;
    }
}

const SimtraceSeat *simtrace_batch_seat(const SimtraceBatch *batch, int slot)
{
    return slot >= 0 && slot < batch->options.slots ? batch->seats[slot] : NULL;
}

bool simtrace_batch_draw(SimtraceBatch *batch, const SimtraceSensorImages *images,
                         SimtraceError *error)
{
    Error problem;
    if (!check_step(batch, NULL, 0, &problem))
        return client_error_to_public(&problem, error);
    return simtrace_draw_sensors(batch->painter, batch->seats, batch->options.slots, images, error);
}

static void write_action(const SimtraceBatch *batch, BotInput input, int button_count,
                         float *numbers)
{
    const SimtraceAction *action = &input.action;
    double limit = batch->options.look_limit;
    const float standard[ACTION_STANDARD_NUMBERS] = {clamp_axis(action->move_right, 1),
                                                     clamp_axis(action->move_forward, 1),
                                                     clamp_axis(action->look_yaw, limit),
                                                     clamp_axis(action->look_pitch, limit),
                                                     action->jump,
                                                     action->fire};
    memcpy(numbers, standard, sizeof standard);
    for (int i = 0; i < button_count; i++)
        numbers[ACTION_STANDARD_NUMBERS + i] = (float)(input.buttons >> i & 1);
}

BotInput batch_ask_expert(const SimtraceBatch *batch, int slot)
{
    const SimtraceSeat *seat = batch->seats[slot];
    if (!seat->has_state || seat->state.last || seat->ended)
        return (BotInput){0};
    Slot *own = &batch->slots[slot];
    if (!own->expert)
        own->expert = expert_create(batch->options.frame_skip);
    own->has_expert_query = true;
    return expert_decide(own->expert, seat, &seat->state, &(ActionNoise){0});
}

bool simtrace_batch_expert_actions(SimtraceBatch *batch, float *actions, int button_count,
                                   SimtraceError *error)
{
    Error problem;
    if (!check_step(batch, NULL, button_count, &problem))
        return client_error_to_public(&problem, error);
    for (int n = 0; n < batch->options.slots; n++) {
        write_action(batch, batch_ask_expert(batch, n), button_count, actions);
        actions += ACTION_STANDARD_NUMBERS + button_count;
    }
    return true;
}
