#include "server/core/scheduler.h"

#include "common/base/clock.h"
#include "server/core/prefetch.h"
#include "server/core/seat.h"

// A lockstep match that is not full starts this long after its latest seat came.
#define GATHERING_NS NS_PER_S
// A pawn without images enters on the frames on which one with the usual images would.
#define ENTRY_EVERY_DEFAULT 3

// Stepping

// Only on one of its capture frames, so that all the views of a match line up.
static void enter_if_ready(Match *match, const Seat *seat)
{
    int32_t every = seat->recording ? seat->recording->episode.setup.capture.every : 0;
    if (seat_has_actions(seat) &&
        (match->world->frame + 1) % (every ? every : ENTRY_EVERY_DEFAULT) == 0)
        world_runner_enter(&match->world_runner, seat->pawn);
}

static void take_inputs(Match *match, Input *inputs)
{
    memset(inputs, 0, match->world->pawns.count * sizeof *inputs);
    world_runner_take_recorded_inputs(&match->world_runner, inputs);
    list_for_each (seat, &match->seats, Seat, match_link) {
        if (seat_is_waiting(seat) && !match->world_runner.record)
            enter_if_ready(match, seat);
        if (!seat_is_waiting(seat))
            inputs[seat->pawn] = seat_take_input(seat);
    }
}

static void step(Match *match)
{
    const ServerIo *io = match->set->io;
    int64_t started_ns = server_io_now_ns(io);
    Input inputs[WORLD_PAWNS_MAX];
    take_inputs(match, inputs);
    world_runner_step(&match->world_runner, inputs);
    if (!match->is_unrecorded)
        match_log_add_step(&match->match_log, inputs);
    match->held_ns = 0;
    list_for_each (seat, &match->seats, Seat, match_link)
        if (!seat_is_waiting(seat))
            seat_record_frame(seat);

    int64_t finished_ns = server_io_now_ns(io);
    list_for_each (seat, &match->seats, Seat, match_link)
        if (!seat_is_waiting(seat))
            seat_finish_frame(seat, (double)(finished_ns - started_ns) / NS_PER_MS, finished_ns);
}

// Waiting

static bool awaits_first_seat(const Match *match)
{
    return match->world->frame + 1 < match->first_seat_frame && !match->set->stopping &&
           !world_runner_is_past_record(&match->world_runner);
}

// Whether the other pawns' next actions have yet to be read from the store.
static bool awaits_record(const Match *match)
{
    const WorldRunner *world_runner = &match->world_runner;
    return world_runner->record && world_runner->is_shared &&
           !record_reach(world_runner->record, match->set->io, match->world->frame + 1);
}

static bool is_gathering(const Match *match)
{
    return match->shared_link.list && match->pace == PACE_LOCKSTEP && match->world->frame < 0;
}

// Those who gather for a match start together. A newcomer holds up nobody.
static bool blocks_step(const Match *match, const Seat *seat)
{
    return !seat_has_actions(seat) && !seat->is_stalled &&
           (!seat_is_waiting(seat) || is_gathering(match));
}

// Returns whether the wait is over. The match then goes on without them until they act again.
static bool time_out_stalled_seats(Match *match, int64_t now_ns)
{
    if (!match->held_ns)
        match->held_ns = now_ns;
    if (now_ns - match->held_ns < match->set->config->stall_timeout_s * NS_PER_S)
        return false;
    list_for_each (seat, &match->seats, Seat, match_link)
        seat->is_stalled |= blocks_step(match, seat);
    return true;
}

// While no seat has acted, nobody is kept waiting, and so there is no limit.
static bool may_step(Match *match)
{
    if (awaits_record(match))
        return false;
    bool is_wanted = awaits_first_seat(match), is_held = false;
    list_for_each (seat, &match->seats, Seat, match_link) {
        if (seat->recording && !recording_has_room(seat->recording))
            return false;
        is_wanted |= seat_has_actions(seat);
        is_held |= blocks_step(match, seat);
    }
    if (!is_wanted || !is_held)
        match->held_ns = 0;
    if (!is_wanted || !match->shared_link.list)
        return is_wanted && !is_held;
    int64_t now_ns = server_io_now_ns(match->set->io);
    if (is_gathering(match) && match->seats.count < (size_t)match->size &&
        now_ns - match->joined_ns < GATHERING_NS)
        return false;
    return !is_held || time_out_stalled_seats(match, now_ns);
}

static void release_ended_seats(Match *match)
{
    list_for_each (seat, &match->seats, Seat, match_link)
        seat_leave_if_ended(seat);
}

// A record that has been edited may never let a pawn in.
static void end_overdue_seats(Match *match)
{
    list_for_each (seat, &match->seats, Seat, match_link)
        if (seat_is_waiting(seat) && !awaits_first_seat(match))
            seat_request_end(seat, (SeatEnding){END_NONE, STATUS_INCOMPLETE});
}

// Does what is due between two steps. Returns false if that left the match empty, which may
// destroy it.
static bool update_seats(Match *match)
{
    release_ended_seats(match);
    if (match->world_runner.record && !match->set->stopping) {
        if (awaits_record(match))
            return true;
        world_runner_follow_record(&match->world_runner);
        end_overdue_seats(match);
        release_ended_seats(match);
    }
    if (match->seats.count > 0 || awaits_first_seat(match))
        return true;
    if (match->saved_state_count > 0)
        list_unlink(&match->shared_link);
    else
        match_destroy(match);
    return false;
}

// Seats that come later take it from the match.
static bool find_layout_seed(Match *match)
{
    if (match->has_layout_seed)
        return true;
    const ServerIo *io = match->set->io;
    BuiltLayout layout = {match->world_runner.scenario, match->params, match->seed,
                          match->layout_hash};
    if (!io->find_layout_seed(io->context, &layout, &match->layout_seed))
        return false;
    match->has_layout_seed = true;
    list_for_each (seat, &match->seats, Seat, match_link)
        if (seat->recording)
            seat->recording->episode.layout_seed = match->layout_seed;
    return true;
}

// Removes the seats that were asked to end. Then steps a lockstep world, or starts a realtime one,
// if it can.
static void take_turn(Match *match)
{
    MatchSet *set = match->set;
    if (!update_seats(match) || match->realtime_link.list || !find_layout_seed(match) ||
        !may_step(match))
        return;
    if (match->pace == PACE_REALTIME) {
        list_append(&set->realtime, &match->realtime_link);
    } else if (recording_context_has_backpressure(set->recording_context)) {
        list_unlink(&match->queue_link);
        list_append(&set->held, &match->queue_link);
    } else {
        step(match);
        if (update_seats(match) && may_step(match))
            match_wake(match);
    }
}

static bool has_players(const Match *match)
{
    list_for_each (seat, &match->seats, Seat, match_link)
        if (!seat_is_waiting(seat) || seat_has_actions(seat))
            return true;
    return false;
}

static bool is_paused(const Match *match)
{
    bool stands_still = false;
    list_for_each (seat, &match->seats, Seat, match_link)
        stands_still |= seat_update_pause(seat);
    return stands_still;
}

// The world stands still while no seat has entered or is ready to, as nothing would store its rows,
// and while its only seat is paused.
static void tick_match(Match *match)
{
    if (!update_seats(match) || is_paused(match) || !has_players(match) || awaits_record(match))
        return;
    step(match);
    update_seats(match);
}

void scheduler_tick(Scheduler *scheduler, int64_t now_ns)
{
    MatchSet *set = scheduler->matches;
    size_t seats = 0;
    set->recording_context->tick = scheduler->tick_clock.ticks;
    list_for_each (match, &set->realtime, Match, realtime_link) {
        prefetch_next_ticks(match, scheduler->listener_prefetch_bytes);
        seats += match->seats.count;
        tick_match(match);
    }
    set->recording_context->realtime_seats = seats;
    tick_clock_record_tick(&scheduler->tick_clock, now_ns, server_io_now_ns(set->io));
}

void scheduler_run_turns(Scheduler *scheduler, int64_t until_ns)
{
    MatchSet *set = scheduler->matches;
    if (!recording_context_has_backpressure(set->recording_context))
        list_splice(&set->awake, &set->held);
    while (set->awake.count > 0) {
        take_turn(LIST_ITEM(list_pop(&set->awake), Match, queue_link));
        if (server_io_now_ns(set->io) >= until_ns)
            return;
    }
}
