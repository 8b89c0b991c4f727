#include "common/model/rows.h"

#include "common/base/memory.h"

const char *const ASSET_KIND_NAMES[] = {"script", "mesh", "texture", NULL};
const char *const MODE_NAMES[] = {"bot", "human", "input-replay", NULL};
const char *const PACE_NAMES[] = {"lockstep", "realtime", NULL};
const char *const STATUS_NAMES[] = {"recording", "complete", "incomplete", NULL};
const char *const COMBAT_EVENT_NAMES[] = {"fire", "shot", "hit", "miss", NULL};

#define STATE_FIELDS(prefix, Row, state)                        \
    FIELD_AS(prefix "x_cm", Row, state.position_cm.x),          \
        FIELD_AS(prefix "y_cm", Row, state.position_cm.y),      \
        FIELD_AS(prefix "z_cm", Row, state.position_cm.z),      \
        FIELD_AS(prefix "pitch_deg", Row, state.pitch_deg),     \
        FIELD_AS(prefix "yaw_deg", Row, state.yaw_deg),         \
        FIELD_AS(prefix "vx_cm_s", Row, state.velocity_cm_s.x), \
        FIELD_AS(prefix "vy_cm_s", Row, state.velocity_cm_s.y), \
        FIELD_AS(prefix "vz_cm_s", Row, state.velocity_cm_s.z), \
        FIELD_AS(prefix "grounded", Row, state.grounded)

const Field EPISODE_FIELDS[] = {
    FIELD(EpisodeRow, episode_key),
    FIELD(EpisodeRow, episode_id),
    FIELD_AS("scenario", EpisodeRow, setup.scenario),
    FIELD_AS("params", EpisodeRow, setup.params),
    FIELD_AS("seed", EpisodeRow, setup.seed),
    FIELD_AS("mode", EpisodeRow, setup.mode, .names = MODE_NAMES),
    FIELD_AS("pace", EpisodeRow, setup.pace, .names = PACE_NAMES),
    FIELD_AS("tag", EpisodeRow, setup.tag),
    FIELD_AS("settings", EpisodeRow, setup.settings),
    FIELD_AS("image_width", EpisodeRow, setup.capture.width),
    FIELD_AS("image_height", EpisodeRow, setup.capture.height),
    FIELD_AS("capture_every", EpisodeRow, setup.capture.every),
    FIELD(EpisodeRow, client_name),
    FIELD(EpisodeRow, course_hash),
    FIELD(EpisodeRow, layout_hash),
    FIELD(EpisodeRow, layout_seed),
    FIELD(EpisodeRow, scene_hash),
    FIELD(EpisodeRow, match_id),
    FIELD(EpisodeRow, pawn),
    FIELD(EpisodeRow, first_world_frame),
    FIELD(EpisodeRow, parent_episode_id),
    FIELD(EpisodeRow, branch_frame),
    FIELD(EpisodeRow, team),
    FIELD_AS("match_name", EpisodeRow, setup.match_name),
    FIELD(EpisodeRow, started_utc),
    FIELD(EpisodeRow, engine_version),
    FIELD_AS("sim_version", EpisodeRow, spec.sim_version),
    FIELD_AS("render_version", EpisodeRow, spec.render_version),
    FIELD_WITH_CODEC(EpisodeRow, spec, &EPISODE_SPEC_CODEC),
    FIELD(EpisodeRow, git_revision),
    FIELD_AS("fx", EpisodeRow, intrinsics.fx),
    FIELD_AS("fy", EpisodeRow, intrinsics.fy),
    FIELD_AS("cx", EpisodeRow, intrinsics.cx),
    FIELD_AS("cy", EpisodeRow, intrinsics.cy),
    STATE_FIELDS("start_", EpisodeRow, start),
    FIELD_AS("study", EpisodeRow, round.study),
    FIELD_AS("study_round", EpisodeRow, round.number),
    FIELD_AS("practice", EpisodeRow, round.practice),
    FIELD_AS("attempt", EpisodeRow, round.attempt),
    FIELD_AS("counted", EpisodeRow, round.counted),
    FIELD(EpisodeRow, cuts_recorded),
    FIELD(EpisodeRow, lua_version),
    FIELD(EpisodeRow, status, .names = STATUS_NAMES),
    {"end_reason", FIELD_CODEC, offsetof(EpisodeRow, ending), sizeof(Ending),
     .codec = &ENDING_NAME_CODEC},
    FIELD_PART("success", bool, EpisodeRow, ending, &ENDING_SUCCESS_ACCESSOR, 0),
    FIELD(EpisodeRow, frame_count),
    FIELD(EpisodeRow, filled_frames),
    FIELD(EpisodeRow, capture_frames),
    FIELD(EpisodeRow, capture_dropped),
    FIELD(EpisodeRow, shots_fired),
    FIELD(EpisodeRow, shots_hit),
    FIELD(EpisodeRow, script_errors),
    FIELD(EpisodeRow, total_reward, .nullable = true),
    FIELD(EpisodeRow, image_bytes),
    {0},
};

static FieldNumber get_frame_axis(const void *action, int axis)
{
    return (FieldNumber){.as_double =
                             frame_action_number(CONTAINER_OF(action, FrameRow, action), axis)};
}

static bool set_frame_axis(void *action, int axis, FieldNumber value)
{
    frame_set_axis(CONTAINER_OF(action, FrameRow, action), axis, value.as_double);
    return true;
}

static const FieldAccessor FRAME_AXIS_ACCESSOR = {get_frame_axis, set_frame_axis};

const Field FRAME_FIELDS[] = {
    FIELD(FrameRow, sim_frame),
    ACTION_COLUMNS(FrameRow, action, &FRAME_AXIS_ACCESSOR),
    FIELD(FrameRow, filled),
    FIELD(FrameRow, state_hash),
    STATE_FIELDS("", FrameRow, state),
    FIELD(FrameRow, roll_deg),
    FIELD(FrameRow, seen_world_frame),
    FIELD(FrameRow, rewind_frames, .since_sim_version = 1),
    FIELD(FrameRow, health, .since_sim_version = 1),
    FIELD_AS("goal_forward_cm", FrameRow, goal_relative_cm.x),
    FIELD_AS("goal_right_cm", FrameRow, goal_relative_cm.y),
    FIELD_AS("goal_up_cm", FrameRow, goal_relative_cm.z),
    FIELD(FrameRow, collision),
    FIELD(FrameRow, reward),
    FIELD(FrameRow, frame_time_ms),
    FIELD(FrameRow, cut),
    FIELD(FrameRow, steered),
    FIELD_AS("applied_move_right", FrameRow, applied.move_right),
    FIELD_AS("applied_move_forward", FrameRow, applied.move_forward),
    FIELD_AS("applied_look_yaw", FrameRow, applied.look_yaw),
    FIELD_AS("applied_look_pitch", FrameRow, applied.look_pitch),
    FIELD_PART("applied_jump", bool, FrameRow, applied, &ACTION_BIT_ACCESSOR, 0),
    {0},
};

const Field EVENT_FIELDS[] = {
    FIELD(EventRow, sim_frame), FIELD(EventRow, sequence),
    FIELD(EventRow, event),     FIELD(EventRow, shot_id),
    FIELD(EventRow, target_id), FIELD(EventRow, data),
    FIELD(EventRow, victim),    {0},
};

const Field CAPTURE_FIELDS[] = {
    FIELD(CaptureRow, sim_frame),
    FIELD(CaptureRow, dropped),
    FIELD(CaptureRow, pixel_hash),
    FIELD(CaptureRow, image_bytes),
    {0},
};

const Field ACTOR_FIELDS[] = {
    FIELD(ActorRow, world_frame),
    FIELD_AS("actor_id", ActorRow, change.id),
    FIELD_AS("actor", ActorRow, change.body.name),
    FIELD_AS("x_cm", ActorRow, change.pose.location_cm.x),
    FIELD_AS("y_cm", ActorRow, change.pose.location_cm.y),
    FIELD_AS("z_cm", ActorRow, change.pose.location_cm.z),
    FIELD_AS("rotation_x", ActorRow, change.pose.rotation.x),
    FIELD_AS("rotation_y", ActorRow, change.pose.rotation.y),
    FIELD_AS("rotation_z", ActorRow, change.pose.rotation.z),
    FIELD_AS("rotation_w", ActorRow, change.pose.rotation.w),
    FIELD_AS("scale_x", ActorRow, change.pose.scale.x),
    FIELD_AS("scale_y", ActorRow, change.pose.scale.y),
    FIELD_AS("scale_z", ActorRow, change.pose.scale.z),
    FIELD_AS("mesh", ActorRow, change.body.mesh),
    FIELD_AS("size_x_cm", ActorRow, change.body.size_cm.x),
    FIELD_AS("size_y_cm", ActorRow, change.body.size_cm.y),
    FIELD_AS("size_z_cm", ActorRow, change.body.size_cm.z),
    FIELD_AS("flags", ActorRow, change.body.flags),
    FIELD_AS("color", ActorRow, change.body.rgb),
    FIELD_AS("checker_cm", ActorRow, change.body.checker_cm),
    FIELD_AS("texture", ActorRow, change.body.texture),
    FIELD_AS("texture_cm", ActorRow, change.body.texture_cm),
    FIELD_AS("vx_cm_s", ActorRow, velocity.linear_cm_s.x),
    FIELD_AS("vy_cm_s", ActorRow, velocity.linear_cm_s.y),
    FIELD_AS("vz_cm_s", ActorRow, velocity.linear_cm_s.z),
    FIELD_AS("angular_x_deg_s", ActorRow, velocity.angular_deg_s.x),
    FIELD_AS("angular_y_deg_s", ActorRow, velocity.angular_deg_s.y),
    FIELD_AS("angular_z_deg_s", ActorRow, velocity.angular_deg_s.z),
    FIELD_AS("posture", ActorRow, change.posture),
    FIELD_AS("emissive", ActorRow, change.body.emissive_rgb, .nullable = true),
    FIELD_AS("class", ActorRow, change.body.class_name),
    FIELD_AS("light_intensity", ActorRow, change.body.light.intensity, .nullable = true),
    FIELD_AS("light_radius_cm", ActorRow, change.body.light.radius_cm, .nullable = true),
    FIELD_AS("light_angle_deg", ActorRow, change.body.light.angle_deg, .nullable = true),
    FIELD_AS("clip", ActorRow, change.body.animation.current.clip, .nullable = true),
    FIELD_AS("clip_start_frame", ActorRow, change.body.animation.current.start_frame,
             .nullable = true),
    FIELD_AS("clip_speed", ActorRow, change.body.animation.current.speed, .nullable = true),
    FIELD_AS("clip_loops", ActorRow, change.body.animation.current.loops, .nullable = true),
    FIELD_AS("clip_offset_s", ActorRow, change.body.animation.current.offset_s, .nullable = true),
    FIELD_AS("previous_clip", ActorRow, change.body.animation.previous.clip, .nullable = true),
    FIELD_AS("previous_clip_start_frame", ActorRow, change.body.animation.previous.start_frame,
             .nullable = true),
    FIELD_AS("previous_clip_speed", ActorRow, change.body.animation.previous.speed,
             .nullable = true),
    FIELD_AS("previous_clip_loops", ActorRow, change.body.animation.previous.loops,
             .nullable = true),
    FIELD_AS("previous_clip_offset_s", ActorRow, change.body.animation.previous.offset_s,
             .nullable = true),
    FIELD_AS("fade_frames", ActorRow, change.body.animation.fade_frames, .nullable = true),
    {0},
};

static const char *const INFLUENCE_NAMES[] = {"file",  "reload", "halt", "join",
                                              "enter", "leave",  NULL};

const Field INFLUENCE_FIELDS[] = {
    FIELD(InfluenceRow, sequence),
    FIELD(InfluenceRow, world_frame),
    FIELD(InfluenceRow, kind, .names = INFLUENCE_NAMES),
    FIELD_AS("path", InfluenceRow, request.path),
    FIELD_AS("asset_kind", InfluenceRow, request.kind, .names = ASSET_KIND_NAMES),
    FIELD_AS("mesh_options", InfluenceRow, request.mesh_options),
    FIELD(InfluenceRow, asset_id),
    FIELD(InfluenceRow, error),
    FIELD(InfluenceRow, pawn),
    {0},
};

const Field ACTION_FIELDS[] = {
    FIELD(ActionRow, world_frame),
    FIELD(ActionRow, pawn),
    ACTION_COLUMNS(ActionRow, action, &ACTION_AXIS_ACCESSOR),
    FIELD(ActionRow, seen_world_frame),
    {0},
};

double frame_action_number(const FrameRow *frame, int index)
{
    return index < ACTION_AXES && frame->unrounded_axes[index] != 0
               ? frame->unrounded_axes[index]
               : action_number(&frame->action, index);
}

void frame_set_axis(FrameRow *frame, int axis, double value)
{
    frame->action.axes[axis] = (float)value;
    frame->unrounded_axes[axis] = frame->action.axes[axis] == value ? 0 : value;
}

bool frame_clamp_action(FrameRow *frame)
{
    double axes[ACTION_AXES];
    for (int i = 0; i < ACTION_AXES; i++) {
        axes[i] = frame_action_number(frame, i);
        frame->unrounded_axes[i] = 0;
    }
    return action_set_axes(&frame->action, axes);
}

double frame_applied_number(const FrameRow *frame, int index)
{
    // A script adds to the axes and to jump, which follows them.
    return frame->steered && index <= ACTION_AXES ? action_number(&frame->applied, index)
                                                  : frame_action_number(frame, index);
}

void frame_clear_cut_and_steering(FrameRow *frame)
{
    frame->cut = frame->steered = false;
    frame->applied = (Action){0};
}

size_t row_batch_count(const RowBatch *batch)
{
    return batch->frames.count + batch->events.count + batch->captures.count + batch->actors.count +
           batch->influences.count + batch->actions.count;
}

size_t rows_lower_bound(const void *rows, size_t count, size_t row_size, int32_t frame)
{
    return keys_lower_bound(rows, count, row_size, 0, frame);
}

size_t row_batch_bytes(const RowBatch *batch)
{
    size_t bytes = ARRAY_BYTES(&batch->frames) + ARRAY_BYTES(&batch->events) +
                   ARRAY_BYTES(&batch->captures) + ARRAY_BYTES(&batch->actors) +
                   ARRAY_BYTES(&batch->influences) + ARRAY_BYTES(&batch->actions);
    array_for_each (event, &batch->events)
        bytes += event->data ? strlen(event->data) + 1 : 0;
    return bytes;
}

void row_batch_clear(RowBatch *batch)
{
    array_for_each (event, &batch->events)
        free((void *)event->data);
    batch->frames.count = batch->events.count = batch->captures.count = 0;
    batch->actors.count = batch->influences.count = batch->actions.count = 0;
}

void row_batch_free(RowBatch *batch)
{
    row_batch_clear(batch);
    array_free(&batch->frames);
    array_free(&batch->events);
    array_free(&batch->captures);
    array_free(&batch->actors);
    array_free(&batch->influences);
    array_free(&batch->actions);
}
