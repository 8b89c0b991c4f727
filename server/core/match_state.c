#include "server/core/match_state.h"

#include "common/base/unshare.h"
#include "common/sim/world_state.h"

static bool is_at_rest(const Match *match)
{
    list_for_each (seat, &match->seats, Seat, match_link)
        if (seat->is_ending || seat->inputs.present)
            return false;
    return true;
}

// A world's arena has up to twice the bytes that it uses, and its sandbox and arrays have spare
// room too.
static void count_kept_match(Match *match, size_t state_bytes)
{
    size_t bytes = MAX(match->kept_bytes, sizeof *match + match->scene.count + 3 * state_bytes);
    match->set->saved_bytes += bytes - match->kept_bytes;
    match->kept_bytes = bytes;
}

MatchState *match_state_save(Match *match)
{
    if (!match->is_unrecorded || match->pace != PACE_LOCKSTEP || !is_at_rest(match))
        return NULL;
    const WorldRunner *world_runner = &match->world_runner;
    size_t bytes = sizeof(MatchState);
    ScriptHostState *scripts = script_host_save(world_runner->host, &bytes);
    if (!scripts)
        return NULL;
    MatchState *state = memory_new(1, sizeof *state);
    *state = (MatchState){.match = match,
                          .scripts = scripts,
                          .influences = world_runner->influences,
                          .is_halted = world_runner->is_halted,
                          .is_listed_as_shared = match->shared_link.list != NULL,
                          .script_failure = match->script_failure,
                          .script_failure_frame = match->script_failure_frame};
    pointer_unshare(&state->script_failure);
    list_for_each (seat, &match->seats, Seat, match_link)
        array_push(&state->seats, (SavedSeat){seat->pawn, seat->camera, seat->frame,
                                              seat->filled_frames, seat->total_reward});
    state->bytes = bytes + world_state_save(match->world, &state->world) +
                   array_unshare(&state->influences) + ARRAY_BYTES(&state->seats);
    match->saved_state_count++;
    match->set->saved_bytes += state->bytes;
    count_kept_match(match, state->bytes);
    return state;
}

void match_state_free(MatchState *state)
{
    Match *match = state->match;
    match->set->saved_bytes -= state->bytes;
    world_state_free(&state->world);
    script_host_state_free(state->scripts);
    array_free(&state->influences);
    array_free(&state->seats);
    free(state->script_failure);
    free(state);
    if (--match->saved_state_count > 0)
        return;
    match->set->saved_bytes -= match->kept_bytes;
    match->kept_bytes = 0;
    if (match->seats.count == 0)
        match_destroy(match);
}

bool match_state_vacate(const MatchState *state)
{
    list_for_each (seat, &state->match->seats, Seat, match_link) {
        if (!seat->is_ending)
            continue;
        seat_request_end(seat, (SeatEnding){seat->ending.reason, seat->ending.status});
        seat_leave_if_ended(seat);
    }
    return state->match->seats.count == 0;
}

// The world runner keeps its assets, which other states may use.
void match_state_restore(const MatchState *state)
{
    Match *match = state->match;
    WorldRunner *world_runner = &match->world_runner;
    world_state_restore(match->world, &state->world);
    script_host_restore(world_runner->host, state->scripts);
    array_free(&world_runner->influences);
    world_runner->influences = state->influences;
    array_unshare(&world_runner->influences);
    world_runner->is_halted = state->is_halted;
    world_runner_forget_reloads(world_runner);

    free(match->script_failure);
    match->script_failure = state->script_failure;
    pointer_unshare(&match->script_failure);
    match->script_failure_frame = state->script_failure_frame;
    match->held_ns = 0;
    if (state->is_listed_as_shared && !match->shared_link.list)
        list_append(&match->set->shared, &match->shared_link);
}

Seat *match_state_restore_seat(const MatchState *state, const SavedSeat *saved)
{
    Seat *seat = seat_create(state->match, saved->pawn, &(SeatRequest){.camera = saved->camera});
    seat->frame = saved->frame;
    seat->filled_frames = saved->filled_frames;
    seat->total_reward = saved->total_reward;
    seat->inputs.next_frame = seat->inputs.arrived_frames = saved->frame.sim_frame + 1;
    return seat;
}
