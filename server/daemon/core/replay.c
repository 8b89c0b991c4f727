#include "server/daemon/core/replay.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "server/daemon/core/ledger.h"

static bool has_parent(const Replay *replay)
{
    return replay->record.row.episode_id[0] != '\0';
}

static void diverge(Replay *replay, int32_t frame, const char *column)
{
    if (replay->first_divergent_frame < 0 || frame < replay->first_divergent_frame) {
        replay->first_divergent_frame = frame;
        replay->divergent_column = column;
    }
}

static void compare_rows(Replay *replay, int32_t frame, const Field *fields, const void *recorded,
                         const void *played)
{
    for (const Field *field = fields; field->name; field++)
        if (!field_is_equal(field, recorded, played))
            diverge(replay, frame, field->name);
}

static void compare_start(Replay *replay, const Seat *seat)
{
    replay->played = replay->record.row;
    replay->played.start = replay->world->pawns.items[seat->pawn].state;
    TEXT_FORMAT(replay->played.course_hash, "%016" PRIx64, replay->world->course_hash);
    compare_rows(replay, 0, EPISODE_FIELDS, &replay->record.row, &replay->played);
    replay->played.total_reward = 0;
}

static void compare_frame(Replay *replay, const Seat *seat)
{
    FrameRow played = seat->frame;
    const FrameRow *recorded = &replay->record.rows.frames.items[played.sim_frame];
    const Pawn *pawn = &replay->world->pawns.items[seat->pawn];
    replay->frames_compared += has_parent(replay) || recorded->state_hash != 0;
    if (has_parent(replay)) {
        played.frame_time_ms = recorded->frame_time_ms;
        compare_rows(replay, played.sim_frame, FRAME_FIELDS, recorded, &played);
        replay->played.total_reward += played.reward;
        replay->played.shots_fired = pawn->shots_fired;
        replay->played.shots_hit = pawn->shots_hit;
    } else if (recorded->state_hash != 0 && recorded->state_hash != played.state_hash) {
        diverge(replay, played.sim_frame, "state_hash");
    }
}

static void compare_events(Replay *replay)
{
    size_t recorded_count = replay->record.rows.events.count,
           played_count = replay->played_rows.events.count;
    for (size_t i = 0; i < MAX(recorded_count, played_count); i++) {
        const EventRow *recorded = i < recorded_count ? &replay->record.rows.events.items[i] : NULL;
        const EventRow *played = i < played_count ? &replay->played_rows.events.items[i] : NULL;
        int32_t frame =
            MIN(recorded ? recorded->sim_frame : INT32_MAX, played ? played->sim_frame : INT32_MAX);
        if (recorded && played && recorded->sim_frame == played->sim_frame)
            compare_rows(replay, MAX(frame, 0), EVENT_FIELDS, recorded, played);
        else
            diverge(replay, MAX(frame, 0), "event");
    }
}

static void compare_end(Replay *replay)
{
    const FrameRows *frames = &replay->record.rows.frames;
    if ((size_t)replay->frames_played < frames->count &&
        (has_parent(replay) || frames->items[replay->frames_played].state_hash != 0))
        diverge(replay, replay->frames_played, "sim_frame");
    if (!has_parent(replay))
        return;
    compare_events(replay);
    // An end that came from outside is not among the inputs, and a crash can lose a natural one.
    if (end_reason_is_natural(replay->record.row.end_reason))
        replay->played.end_reason = replay->end_reason;
    replay->played.frame_count = replay->frames_played;
    compare_rows(replay, replay->frames_played - 1, EPISODE_FIELDS, &replay->record.row,
                 &replay->played);
}

static void on_shot(void *object, const Shot *shot)
{
    Replay *replay = object;
    ledger_add_shot(&replay->played_rows, &replay->world->scene, shot);
}

static void queue_next_action(Replay *replay, Seat *seat)
{
    size_t next = (size_t)replay->frames_played;
    if (next == replay->record.rows.frames.count) {
        seat_request_end(seat, (SeatEnding){END_REPLAY_SOURCE_END, STATUS_COMPLETE});
        return;
    }
    const FrameRow *frame = &replay->record.rows.frames.items[next];
    Input input = {.seen_world_frame =
                       has_parent(replay) ? frame->seen_world_frame : replay->world->frame};
    recorded_action_to(&frame->action, &input.action); // check_actions has seen it
    seat_queue_action(seat, replay->frames_played, &input);
    seat->repeats_filled_frame = frame->filled;
}

static void conclude(Replay *replay, const Seat *seat)
{
    const Recording *recording = seat->recording;
    replay->end_reason = seat->ending.reason;
    if (recording && recording->episode.frame_count > 0)
        TEXT_COPY(replay->episode_id, recording->episode.episode_id);

    if (recording && recording->failure != END_NONE)
        error_set(&replay->error, ERROR_FAILED, "%s", recording->failure_message);
    else if (replay->end_reason == END_MANUAL_ABORT)
        error_set(&replay->error, ERROR_FAILED, "the server was stopped");
    else
        compare_end(replay);
    replay_delegate_execute(&replay->on_done, replay);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Replay *replay = object;
    if (event->kind == SEAT_STEPPED) {
        compare_frame(replay, event->seat);
        replay->frames_played++;
        queue_next_action(replay, event->seat);
    } else if (event->kind == SEAT_NOTED) {
        ledger_add_note(&replay->played_rows, &replay->world->pawns.items[event->seat->pawn],
                        event->note);
    } else if (event->kind == SEAT_CLOSED) {
        conclude(replay, event->seat);
    }
}

// A store can be edited, so its inputs get the same checks as a client's.
static bool check_actions(FrameRows *frames, Error *error)
{
    array_for_each (frame, frames) {
        Action action;
        if (!recorded_action_to(&frame->action, &action))
            return error_input(error, "frame %d has an input that is not finite", frame->sim_frame);
        frame->action = recorded_action_from(action);
    }
    return true;
}

static Match *build_match(Server *server, Replay *replay)
{
    EpisodeSetup *setup = &replay->setup;
    Refusal refusal;
    if (!server_admit(server, setup, replay->wants_images, &refusal)) {
        replay->error = refusal.error;
        return NULL;
    }
    Blueprint blueprint = {.seed = setup->seed, setup->params};
    if (has_parent(replay))
        blueprint.record = &replay->record;
    else if (!(blueprint.scenario = server_settle_scenario(server, setup, &replay->error)))
        return NULL;
    Error error;
    Match *match = match_create(server, &blueprint, PACE_LOCKSTEP, &error);
    replay->error = match ? (Error){0} : error;
    return match;
}

bool replay_start(Server *server, Replay *replay)
{
    replay->first_divergent_frame = -1;
    replay->setup.mode = MODE_INPUT_REPLAY;
    replay->setup.pace = PACE_LOCKSTEP;
    if (!check_actions(&replay->record.rows.frames, &replay->error))
        return false;
    Match *match = build_match(server, replay);
    if (!match)
        return false;
    SeatRequest request = {replay->setup, "replay", replay->record.row.episode_id,
                           .unrecorded = replay->unrecorded};
    Seat *seat = seat_create(match, &request);
    seat_delegate_add(&seat->on_event, on_seat_event, replay);
    replay->world = seat->match->world;
    if (has_parent(replay)) {
        shot_delegate_add(&seat->match->world->on_shot, on_shot, replay);
        compare_start(replay, seat);
    }
    queue_next_action(replay, seat);
    return true;
}

void replay_free(Replay *replay)
{
    episode_free(&replay->record);
    row_batch_free(&replay->played_rows);
}
