#include "client/dataset/export/unreal_json.h"

#include <inttypes.h>

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/json_text.h"
#include "client/dataset/read/unreal_format.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"

// The manifest

static json_t *json_vec3(Vec3 value)
{
    return json_pack("[fff]", value.x, value.y, value.z);
}

static json_t *identity_keys(const EpisodeRow *row)
{
    return json_pack("{si ss ss sI ss ss ss ss ss}", "schema_version", FOLDER_SCHEMA_VERSION,
                     "episode_id", row->episode_id, "mode", MODE_NAMES[row->setup.mode], "seed",
                     (json_int_t)row->setup.seed, "parent_episode_id",
                     episode_is_branch(row) ? "" : row->parent_episode_id, "course_hash",
                     row->course_hash, "engine_version", row->engine_version, "git_revision",
                     row->git_revision, "started_utc", row->started_utc);
}

static json_t *course_keys(const Episode *episode)
{
    Scene scene;
    Error error;
    scene_decode(bytes_span(&episode->scene), &episode->assets, &scene, &error);
    const EpisodeRow *row = &episode->row;
    Start start = scene.starts.count > 0
                      ? scene.starts.items[(size_t)row->pawn % scene.starts.count]
                      : (Start){row->start.position_cm, row->start.yaw_deg};
    const Actor *target = NULL;
    array_for_each (actor, &scene.actors)
        if (!target && (actor->flags & ACTOR_TARGET) && actor->name[0])
            target = actor;
    // The format wants a target even of a world that has none.
    json_t *keys = json_pack("{so so so so ss}", "start_position_cm", json_vec3(start.position_cm),
                             "start_rotation_deg", json_vec3((Vec3){0, start.yaw_deg, 0}),
                             "goal_position_cm", json_vec3(scene.goal_cm), "target_position_cm",
                             json_vec3(target ? target->pose.location_cm : scene.goal_cm),
                             "primary_target_id", target ? target->name : "none");
    scene_free(&scene);
    return keys;
}

static json_t *image_keys(const EpisodeRow *row)
{
    json_t *keys =
        json_pack("{si}", "capture_hz", row->setup.capture.every ? FOLDER_CAPTURE_HZ : 0);
    for (size_t i = 0; i < COUNT_OF(FOLDER_CONSTANTS); i++) {
        const char *text = FOLDER_CONSTANTS[i].text;
        json_object_set_new(keys, FOLDER_CONSTANTS[i].key,
                            text ? json_string(text) : json_integer(FOLDER_CONSTANTS[i].number));
    }
    json_object_set_new(keys, "camera_intrinsics",
                        frame_images_intrinsics_json(FOLDER_IMAGES.width, FOLDER_IMAGES.height));
    return keys;
}

static json_t *outcome_keys(const EpisodeRow *row)
{
    return json_pack("{si si si ss si si sf sf ss}", "trajectory_frames", row->frame_count,
                     "capture_frames", row->capture_frames, "capture_dropped", row->capture_dropped,
                     "combat_contract", FOLDER_COMBAT_CONTRACT, "shots_fired", row->shots_fired,
                     "shots_hit", row->shots_hit, "shot_hit_rate",
                     row->shots_fired ? (double)row->shots_hit / row->shots_fired : 0.0,
                     "duration_s", (double)row->frame_count / FRAMES_PER_SECOND, "end_reason",
                     END_REASON_NAMES[row->end_reason]);
}

static json_t *our_keys(const EpisodeRow *row)
{
    return json_pack("{si si ss ss ss ss so? so? si si sf}", "sim_version", row->sim_version,
                     "render_version", row->render_version, "scenario", row->setup.scenario, "pace",
                     PACE_NAMES[row->setup.pace], "client_name", row->client_name, "tag",
                     row->setup.tag, "settings", json_loads(row->setup.settings, 0, NULL), "params",
                     json_loads(row->setup.params, 0, NULL), "script_errors", row->script_errors,
                     "filled_frames", row->filled_frames, "total_reward", row->total_reward);
}

static json_t *match_keys(const EpisodeRow *row)
{
    return json_pack(
        "{ss si si si ss si}", "match_id", row->match_id, "pawn", row->pawn, "team", row->team,
        "first_world_frame", row->first_world_frame, "branch_parent_episode_id",
        episode_is_branch(row) ? row->parent_episode_id : "", "branch_frame", row->branch_frame);
}

static json_t *study_keys(const StudyRound *round)
{
    return json_pack("{ss si sb si sb}", "study", round->study, "study_round", round->number,
                     "practice", round->practice, "attempt", round->attempt, "counted",
                     round->counted);
}

static json_t *file_keys(const EpisodeRow *row)
{
    return json_pack("{so so si si sb}", "replay_name",
                     json_sprintf("simtrace_%s", row->episode_id), "replay_archive_path",
                     json_sprintf(FOLDER_ARCHIVE_FORMAT, row->episode_id), "file_count", 0,
                     "total_bytes", 0, "complete", false);
}

json_t *unreal_json_manifest(const Episode *episode)
{
    const EpisodeRow *row = &episode->row;
    json_t *manifest = identity_keys(row);
    json_object_update_new(manifest, course_keys(episode));
    json_object_update_new(manifest, image_keys(row));
    json_object_update_new(manifest, outcome_keys(row));
    json_object_update_new(manifest, our_keys(row));
    json_object_update_new(manifest, match_keys(row));
    json_object_update_new(manifest, study_keys(&row->round));
    json_object_update_new(manifest, file_keys(row));
    return manifest;
}

// A row

static void put_key(Bytes *out, const char *key)
{
    bytes_append_text(out, ",\"");
    bytes_append_text(out, key);
    bytes_append_text(out, "\":");
}

static void put_number(Bytes *out, const char *key, double value)
{
    put_key(out, key);
    json_text_number(out, value);
}

static void put_list(Bytes *out, const char *key, const double *values, size_t count)
{
    put_key(out, key);
    array_push(out, '[');
    json_text_numbers(out, values, count);
    array_push(out, ']');
}

static void put_vec3(Bytes *out, const char *key, Vec3 value)
{
    put_list(out, key, (const double[]){value.x, value.y, value.z}, 3);
}

static void put_flag(Bytes *out, const char *key, bool flag)
{
    put_key(out, key);
    bytes_append_text(out, flag ? "true" : "false");
}

// NULL is null.
static void put_text(Bytes *out, const char *key, const char *text)
{
    put_key(out, key);
    if (text)
        json_text_string(out, text);
    else
        bytes_append_text(out, "null");
}

static void put_capture(Bytes *out, const CaptureRow *capture)
{
    bool captured = capture && !capture->dropped;
    put_flag(out, "captured", captured);
    put_text(out, "rgb_path",
             captured ? layout_image_name(SENSOR_RGB, capture->sim_frame).text : NULL);
    put_text(out, "depth_path",
             captured ? layout_image_name(SENSOR_DEPTH, capture->sim_frame).text : NULL);
    put_flag(out, "capture_dropped", capture && capture->dropped);
}

static void put_other_events(Bytes *out, const RowBatch *rows, size_t first, size_t end)
{
    json_t *list = json_array();
    for (size_t i = first; i < end; i++) {
        const EventRow *event = &rows->events.items[i];
        if (text_index(COMBAT_EVENT_NAMES, event->event) >= 0)
            continue;
        json_array_append_new(list, json_text_event_object(event));
    }
    put_key(out, "other_events");
    json_text_value(out, list);
    json_decref(list);
}

void unreal_json_row(Bytes *out, const Episode *episode, int32_t sim_frame, size_t *next_event)
{
    const FrameRow *frame = &episode->rows.frames.items[sim_frame];
    const PawnState *state = &frame->state;
    const RecordedAction *action = &frame->action;
    bool done = sim_frame + 1 == episode->row.frame_count;

    bytes_format(out, "{\"schema_version\":%d,\"sim_frame\":%d", FOLDER_SCHEMA_VERSION, sim_frame);
    put_number(out, "timestamp_s", (double)sim_frame / FRAMES_PER_SECOND);
    put_number(out, "delta_s", 1.0 / FRAMES_PER_SECOND);
    put_vec3(out, "position_cm", state->position_cm);
    put_vec3(out, "rotation_deg", (Vec3){state->pitch_deg, state->yaw_deg, frame->roll_deg});
    put_vec3(out, "velocity_cm_s", state->velocity_cm_s);
    put_vec3(out, "goal_relative_cm", frame->goal_relative_cm);
    put_list(out, "move_input", (const double[]){action->move_right, action->move_forward}, 2);
    put_list(out, "look_input", (const double[]){action->look_yaw, action->look_pitch}, 2);
    put_flag(out, "jump_pressed", action->jump);
    put_flag(out, "fire_pressed", action->fire);
    put_text(out, "input_source", frame->filled ? "filled" : "client");
    put_flag(out, "collision", frame->collision);
    put_capture(out, episode_find_capture(episode, sim_frame));
    put_number(out, "frame_time_ms", frame->frame_time_ms);
    put_key(out, "combat_events");
    size_t first_event = *next_event;
    json_text_combat_events(out, episode, sim_frame, next_event);
    put_other_events(out, &episode->rows, first_event, *next_event);
    put_flag(out, "copied", sim_frame < episode->row.branch_frame);
    put_flag(out, "cut", frame->cut);
    put_flag(out, "steered", frame->steered);
    put_key(out, "applied_action");
    features_put_action(out, frame_applied_action(frame));
    put_flag(out, "done", done);
    put_text(out, "end_reason", END_REASON_NAMES[done ? episode->row.end_reason : END_NONE]);
    put_number(out, "reward", frame->reward);
    bytes_format(out, ",\"health\":%d,\"seen_world_frame\":%d,\"rewind_frames\":%d", frame->health,
                 frame->seen_world_frame, frame->rewind_frames);
    bytes_format(out, ",\"state_hash\":\"%016" PRIx64 "\"}\n", frame->state_hash);
}
