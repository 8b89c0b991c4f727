#include "server/core/match.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/scene/layout_hash.h"
#include "proto/messages/script_event_format.h"
#include "server/core/seat.h"

// A lockstep match that is not full starts this long after its latest seat came.
#define GATHERING_NS NS_PER_S
// A pawn without images enters on the frames on which one with the usual images would.
#define ENTRY_EVERY_DEFAULT 3

static void track_script_failure(Match *match, const ScriptEvent *note)
{
    if (!match->script_failure && text_equal(note->name, NOTE_SCRIPT_ERROR)) {
        match->script_failure = memory_new(1, sizeof *match->script_failure);
        note_read_script_failure(note->data, match->script_failure);
        match->script_failure_frame = match->world->frame;
    }
}

void match_find_early_script_failure(Match *match)
{
    array_for_each (note, &match->world->notes)
        track_script_failure(match, note);
}

static void on_note(void *object, const ScriptEvent *note)
{
    Match *match = object;
    if (match->script_failure && note_is_successful_reload(note->name, note->data)) {
        free(match->script_failure);
        match->script_failure = NULL;
    }
    track_script_failure(match, note);
    list_for_each (seat, &match->seats, Seat, match_link)
        seat_hear_note(seat, note);
    if (match->world_runner.scenario)
        recording_context_log_note(&match->server->recording_context,
                                   match->world_runner.scenario->name, note);
}

Match *match_create(Server *server, const WorldDef *world_def, Pace pace, Error *error)
{
    Match *match = memory_new(1, sizeof *match);
    if (!world_runner_build(&match->world_runner, world_def, error)) {
        text_make_printable(error->message);
        world_runner_free(&match->world_runner);
        free(match);
        return NULL;
    }
    match->server = server;
    match->world = match->world_runner.world;
    match->pace = pace;
    match->is_unrecorded = server->config.unrecorded;
    match->seed = world_def->seed;
    TEXT_COPY(match->params, world_def->params);
    match->layout_hash = scene_layout_hash(&match->world->scene);
    match->layout_seed = world_def->record ? world_def->record->row.layout_seed : world_def->seed;
    match->has_layout_seed = world_def->record || match->is_unrecorded;
    recording_context_make_id(&server->recording_context, "match", NULL, world_def->seed,
                              match->match_id);
    scene_put(&match->scene, &match->world->scene);
    note_delegate_add(&match->world->on_note, on_note, match);
    match_log_open(&match->match_log, &match->world_runner);
    list_append(&server->matches, &match->server_link);
    return match;
}

static void destroy(Match *match)
{
    list_unlink(&match->queue_link);
    list_unlink(&match->realtime_link);
    list_unlink(&match->server_link);
    list_unlink(&match->shared_link);
    world_runner_free(&match->world_runner);
    match_log_free(&match->match_log);
    array_free(&match->scene);
    free(match->script_failure);
    array_for_each (id, &match->departed)
        free(*id);
    array_free(&match->departed);
    match_delegate_execute(&match->on_closing, match);
    free(match);
}

void match_wake(Match *match)
{
    if (match->queue_link.list != &match->server->awake_matches) {
        list_unlink(&match->queue_link);
        list_append(&match->server->awake_matches, &match->queue_link);
    }
}

// Stepping

// Only on one of its capture frames, so that all the views of a match line up.
static void let_in_if_ready(Match *match, const Seat *seat)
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
            let_in_if_ready(match, seat);
        if (!seat_is_waiting(seat))
            inputs[seat->pawn] = seat_take_input(seat);
    }
}

static void step(Match *match)
{
    const ServerIo *io = &match->server->io;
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
    return match->world->frame + 1 < match->first_seat_frame && !match->server->stopping;
}

static bool is_gathering(const Match *match)
{
    return match->shared_link.list && match->pace == PACE_LOCKSTEP && match->world->frame < 0;
}

// Those who gather for a match start together. A newcomer holds up nobody.
static bool holds_up(const Match *match, const Seat *seat)
{
    return !seat_has_actions(seat) && !seat->is_stalled &&
           (!seat_is_waiting(seat) || is_gathering(match));
}

// Returns whether the wait is over. The match then goes on without them until they act again.
static bool give_up_on_laggards(Match *match, int64_t now_ns)
{
    if (!match->held_ns)
        match->held_ns = now_ns;
    if (now_ns - match->held_ns < match->server->config.stall_timeout_s * NS_PER_S)
        return false;
    list_for_each (seat, &match->seats, Seat, match_link)
        seat->is_stalled |= holds_up(match, seat);
    return true;
}

// While no seat has acted, nobody is kept waiting, and so there is no limit.
static bool may_go_on(Match *match)
{
    bool is_wanted = awaits_first_seat(match), is_held = false;
    list_for_each (seat, &match->seats, Seat, match_link) {
        if (seat->recording && !recording_has_room(seat->recording))
            return false;
        is_wanted |= seat_has_actions(seat);
        is_held |= holds_up(match, seat);
    }
    if (!is_wanted || !is_held)
        match->held_ns = 0;
    if (!is_wanted || !match->shared_link.list)
        return is_wanted && !is_held;
    int64_t now_ns = server_io_now_ns(&match->server->io);
    if (is_gathering(match) && match->seats.count < (size_t)match->size &&
        now_ns - match->joined_ns < GATHERING_NS)
        return false;
    return !is_held || give_up_on_laggards(match, now_ns);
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

// Does what is due between two steps. Returns false if that left the match empty, and so destroyed
// it.
static bool settle(Match *match)
{
    release_ended_seats(match);
    if (match->world_runner.record && !match->server->stopping) {
        world_runner_follow_record(&match->world_runner);
        end_overdue_seats(match);
        release_ended_seats(match);
    }
    if (match->seats.count > 0 || awaits_first_seat(match))
        return true;
    destroy(match);
    return false;
}

// Seats that come later take it from the match.
static bool find_layout_seed(Match *match)
{
    if (match->has_layout_seed)
        return true;
    const ServerIo *io = &match->server->io;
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

void match_take_turn(Match *match)
{
    Server *server = match->server;
    if (!settle(match) || match->realtime_link.list || !find_layout_seed(match) ||
        !may_go_on(match))
        return;
    if (match->pace == PACE_REALTIME) {
        list_append(&server->realtime_matches, &match->realtime_link);
    } else if (recording_context_is_congested(&server->recording_context)) {
        list_unlink(&match->queue_link);
        list_append(&server->held_matches, &match->queue_link);
    } else {
        step(match);
        if (settle(match) && may_go_on(match))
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
        stands_still |= pause_update(seat);
    return stands_still;
}

void match_tick(Match *match)
{
    if (!settle(match) || is_paused(match) || !has_players(match))
        return;
    step(match);
    settle(match);
}
