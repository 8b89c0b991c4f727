#include "server/daemon/core/replay.h"

#include "common/base/text.h"

// The first column that differs, or NULL.
static const char *differing_column(const FrameRow *recorded, const FrameRow *played)
{
    for (const Field *field = FRAME_FIELDS; field->name; field++) {
        bool is_about_the_run = field->offset == offsetof(FrameRow, frame_time_ms) ||
                                field->offset == offsetof(FrameRow, filled);
        if (!is_about_the_run && memcmp(&FIELD_VALUE(char, recorded, field),
                                        &FIELD_VALUE(char, played, field), field->size) != 0)
            return field->name;
    }
    return NULL;
}

static void diverge(Replay *replay, int32_t frame, const char *column)
{
    if (column && replay->first_divergent_frame < 0) {
        replay->first_divergent_frame = frame;
        replay->divergent_column = column;
    }
}

static void compare(Replay *replay, const FrameRow *played)
{
    const FrameRow *recorded = &replay->frames.items[played->sim_frame];
    if (replay->reference == REFERENCE_ROWS)
        diverge(replay, played->sim_frame, differing_column(recorded, played));
    else if (recorded->state_hash == 0)
        return;
    else if (recorded->state_hash != played->state_hash)
        diverge(replay, played->sim_frame, "state_hash");
    replay->frames_compared++;
}

static void queue_next_action(Replay *replay, Seat *seat)
{
    size_t next = (size_t)replay->frames_played;
    if (next == replay->frames.count) {
        seat_request_end(seat, (SeatEnding){END_REPLAY_SOURCE_END, STATUS_COMPLETE});
        return;
    }
    const FrameRow *frame = &replay->frames.items[next];
    seat_queue_action(seat, replay->frames_played, &frame->action);
    seat->repeats_filled_frame = frame->filled;
}

static void conclude(Replay *replay, const Seat *seat)
{
    const Recording *recording = seat->recording;
    bool unplayed = (size_t)replay->frames_played < replay->frames.count;
    replay->end_reason = seat->ending.reason;
    if (recording && recording->episode.frame_count > 0)
        TEXT_COPY(replay->episode_id, recording->episode.episode_id);

    if (recording && recording->failure != END_NONE)
        error_set(&replay->error, ERROR_FAILED, "%s", recording->failure_message);
    else if (replay->end_reason == END_MANUAL_ABORT)
        error_set(&replay->error, ERROR_FAILED, "the server was stopped");
    else if (unplayed && (replay->reference == REFERENCE_ROWS ||
                          replay->frames.items[replay->frames_played].state_hash != 0))
        diverge(replay, replay->frames_played, "sim_frame");
    replay_delegate_execute(&replay->on_done, replay);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Replay *replay = object;
    if (event->kind == SEAT_STEPPED) {
        compare(replay, &event->seat->frame);
        replay->frames_played++;
        queue_next_action(replay, event->seat);
    } else if (event->kind == SEAT_CLOSED) {
        conclude(replay, event->seat);
    }
}

// A store can be edited, so its inputs get the same checks as a client's.
static bool check_actions(FrameRows *frames, Error *error)
{
    array_for_each (frame, frames) {
        Action *action = &frame->action;
        const double axes[] = {action->move_right, action->move_forward, action->look_yaw,
                               action->look_pitch};
        if (!action_from_numbers(axes, action->jump, action->fire, action))
            return error_input(error, "frame %d has an input that is not finite", frame->sim_frame);
    }
    return true;
}

bool replay_start(Server *server, Replay *replay)
{
    replay->first_divergent_frame = -1;
    replay->setup.mode = MODE_INPUT_REPLAY;
    replay->setup.pace = PACE_LOCKSTEP;
    if (!check_actions(&replay->frames, &replay->error))
        return false;
    Refusal refusal;
    const Scenario *scenario = server_admit(server, &replay->setup, replay->wants_images, &refusal);
    if (!scenario) {
        replay->error = refusal.error;
        return false;
    }
    SeatRequest request = {replay->setup, "replay", replay->parent_episode_id,
                           .unrecorded = replay->unrecorded};
    Seat *seat =
        seat_create(match_create(server, scenario, replay->setup.seed, PACE_LOCKSTEP), &request);
    seat_delegate_bind(&seat->on_event, on_seat_event, replay);
    queue_next_action(replay, seat);
    return true;
}
