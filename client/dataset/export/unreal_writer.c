#include "client/dataset/export/unreal_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/event_json.h"
#include "client/dataset/export/features.h"
#include "client/dataset/read/unreal_format.h"
#include "client/dataset/read/unreal_reader.h"
#include "client/util/interrupt.h"
#include "client/util/json_text.h"
#include "common/archive/bundle.h"
#include "common/archive/bundle_writer.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/render/renderer.h"
#include "common/store/episode.h"
#include "common/store/episode_images.h"

// Text
//
// An episode as the text of its folder's manifest and trajectory.

// The episode is one of ours, and has passed check_rows.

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
    json_object_set_new(
        keys, "camera_intrinsics",
        frame_images_intrinsics_json(row->spec.camera, FOLDER_IMAGES.width, FOLDER_IMAGES.height));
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
                     END_REASON_NAMES[folder_end_reason(&row->ending)]);
}

static json_t *our_keys(const EpisodeRow *row)
{
    return json_pack("{si si ss ss ss ss so? so? si si sf}", "sim_version", row->spec.sim_version,
                     "render_version", row->spec.render_version, "scenario", row->setup.scenario,
                     "pace", PACE_NAMES[row->setup.pace], "client_name", row->client_name, "tag",
                     row->setup.tag, "settings", json_loads(row->setup.settings, 0, NULL), "params",
                     json_loads(row->setup.params, 0, NULL), "script_errors", row->script_errors,
                     "filled_frames", row->filled_frames, "total_reward", row->total_reward);
}

static json_t *task_keys(const EpisodeRow *row)
{
    const ObservationSet *set = &row->spec.observations;
    return json_pack("{sb ss* so*}", "success", ending_is_success(&row->ending),
                     "script_end_reason",
                     row->ending.reason == END_SCRIPT ? row->ending.word : NULL, "observations",
                     set->count > 0 ? observation_set_to_json(set) : NULL);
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

// Every key, with `complete` false and nothing counted yet.
static json_t *unreal_json_manifest(const Episode *episode)
{
    const EpisodeRow *row = &episode->row;
    json_t *manifest = identity_keys(row);
    json_object_update_new(manifest, course_keys(episode));
    json_object_update_new(manifest, image_keys(row));
    json_object_update_new(manifest, outcome_keys(row));
    json_object_update_new(manifest, our_keys(row));
    if (row->spec.buttons.count > 0)
        json_object_set_new(manifest, "buttons",
                            button_set_to_json(&row->spec.buttons, BUTTONS_ALL));
    json_object_update_new(manifest, task_keys(row));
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

static void put_buttons(Bytes *out, const ButtonSet *buttons, const Action *action)
{
    if (buttons->count == 0)
        return;
    json_t *names = button_set_to_json(buttons, action->declared);
    put_key(out, "buttons_down");
    json_text_value(out, names);
    json_decref(names);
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

static void put_other_events(Bytes *out, const FrameView *view)
{
    json_t *list = json_array();
    for (size_t i = 0; i < view->event_count; i++) {
        const EventRow *event = &view->events[i];
        if (text_index(COMBAT_EVENT_NAMES, event->event) >= 0)
            continue;
        json_array_append_new(list, event_json_object(event));
    }
    put_key(out, "other_events");
    json_text_value(out, list);
    json_decref(list);
}

static void put_column(Bytes *out, const Field *field, const FrameRow *frame)
{
    if (field->type == FIELD_BOOL) {
        put_flag(out, field->name, FIELD_VALUE(bool, frame, field));
    } else if (field->type == FIELD_FLOAT) {
        put_number(out, field->name, FIELD_VALUE(float, frame, field));
    } else if (field->type == FIELD_DOUBLE) {
        put_number(out, field->name, FIELD_VALUE(double, frame, field));
    } else {
        put_key(out, field->name);
        bytes_format(out, "%" PRId64,
                     field->type == FIELD_INT32 ? FIELD_VALUE(int32_t, frame, field)
                                                : FIELD_VALUE(int64_t, frame, field));
    }
}

// Appends one line.
static void unreal_json_row(Bytes *out, const Episode *episode, const FrameView *view,
                            const TaskTexts *task)
{
    const FrameRow *frame = view->frame;
    int32_t sim_frame = frame->sim_frame;
    const PawnState *state = &frame->state;
    const Action *action = &frame->action;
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
    put_buttons(out, &episode->row.spec.buttons, action);
    put_text(out, "input_source", frame->filled ? "filled" : "client");
    put_flag(out, "collision", frame->collision);
    put_capture(out, view->capture);
    put_number(out, "frame_time_ms", frame->frame_time_ms);
    put_key(out, "combat_events");
    event_json_combat_list(out, view->events, view->event_count);
    put_other_events(out, view);
    features_put_observations(out, "observations", &episode->row.spec.observations, task);
    if (task->instruction[0])
        put_text(out, "instruction", task->instruction);
    put_flag(out, "copied", sim_frame < episode->row.branch_frame);
    put_flag(out, "cut", frame->cut);
    put_flag(out, "steered", frame->steered);
    put_key(out, "applied_action");
    features_put_action(out, &episode->row.spec.buttons, frame, frame_applied_number);
    put_flag(out, "done", done);
    put_text(out, "end_reason",
             END_REASON_NAMES[done ? folder_end_reason(&episode->row.ending) : END_NONE]);
    put_number(out, "reward", frame->reward);
    bytes_format(out, ",\"seen_world_frame\":%d", frame->seen_world_frame);
    for_each_plain_column (field)
        put_column(out, field, frame);
    bytes_format(out, ",\"state_hash\":\"%016" PRIx64 "\"}\n", frame->state_hash);
}

// Files

#define FLUSH_BYTES (1024 * 1024)

typedef struct Writer {
    LoadedEpisode *loaded;
    Path folder;
    FolderTotals totals; // of the files other than the manifest
    Bytes buffer;
    CaptureLog captures;
    Error *error; // for the visitors of files
} Writer;

static bool cannot_write(const Writer *writer, const char *name, Error *error)
{
    return error_failed(error, "cannot write %s/%s: %s", writer->folder.text, name,
                        strerror(errno));
}

static bool write_file(const Writer *writer, const char *name, Span bytes, Error *error)
{
    Path path = path_join(writer->folder.text, name), parent = path;
    *strrchr(parent.text, '/') = '\0';
    return file_write(path.text, bytes) ||
           (errno == ENOENT && folder_create(parent.text) && file_write(path.text, bytes)) ||
           cannot_write(writer, name, error);
}

static bool add_file(Writer *writer, const char *name, Span bytes, Error *error)
{
    writer->totals.files++;
    writer->totals.bytes += (int64_t)bytes.size;
    return write_file(writer, name, bytes, error);
}

// An earlier export

static bool is_image_name(const char *name)
{
    const char *slash = strchr(name, '/');
    int32_t sim_frame = slash ? (int32_t)strtol(slash + 1, NULL, 10) : 0;
    return text_equal(name, layout_image_name(SENSOR_RGB, sim_frame).text) ||
           text_equal(name, layout_image_name(SENSOR_DEPTH, sim_frame).text);
}

static bool is_written_by_export(const Writer *writer, const char *name)
{
    const LoadedEpisode *loaded = writer->loaded;
    if (episode_is_foreign(&loaded->episode.row))
        return access(path_join(loaded->folder.text, name).text, F_OK) == 0;
    char archive[NAME_MAX];
    TEXT_FORMAT(archive, FOLDER_ARCHIVE_FORMAT, loaded->episode.row.episode_id);
    return text_equal(name, FOLDER_MANIFEST) || text_equal(name, FOLDER_TRAJECTORY) ||
           text_equal(name, archive) || is_image_name(name);
}

static bool has_same_manifest(const Writer *writer, const char *name)
{
    Bytes ours = {0}, theirs = {0};
    bool is_same = loaded_episode_load_file(writer->loaded, FOLDER_MANIFEST, TEXT_LINE_MAX_BYTES,
                                            &ours, &(Error){0}) &&
                   file_read(path_join(writer->folder.text, name).text, ours.count, &theirs) &&
                   theirs.count == ours.count && ours.count > 0 &&
                   memcmp(ours.items, theirs.items, ours.count) == 0;
    array_free(&ours);
    array_free(&theirs);
    return is_same;
}

static bool is_earlier_export(const Writer *writer)
{
    const EpisodeRow *row = &writer->loaded->episode.row;
    if (episode_is_foreign(row))
        return has_same_manifest(writer, FOLDER_MANIFEST) ||
               has_same_manifest(writer, FOLDER_PARTIAL_MANIFEST);
    return unreal_is_our_export(writer->folder.text, row->episode_id);
}

typedef struct FolderContext {
    const Writer *writer;
    bool is_export;
} FolderContext;

static bool check_replaceable(void *context, const char *name, const struct stat *status)
{
    const FolderContext *inspection = context;
    const Writer *writer = inspection->writer;
    if (S_ISREG(status->st_mode) && (text_equal(name, FOLDER_PARTIAL_MANIFEST) ||
                                     (inspection->is_export && is_written_by_export(writer, name))))
        return true;
    return error_failed(writer->error,
                        "%s holds %s, which this command did not write, so it is left as it is. "
                        "Move that away, or export to another folder",
                        writer->folder.text, name);
}

static bool remove_old_file(void *context, const char *name, const struct stat *status)
{
    (void)status;
    const Writer *writer = context;
    return text_equal(name, FOLDER_PARTIAL_MANIFEST) ||
           unlink(path_join(writer->folder.text, name).text) == 0;
}

// The manifest goes first, so that it never lists a file that is gone.
static bool remove_old_files(Writer *writer)
{
    return (unlink(path_join(writer->folder.text, FOLDER_MANIFEST).text) == 0 || errno == ENOENT) &&
           folder_walk(writer->folder.text, remove_old_file, writer);
}

// From here until the very end the folder says that it is unfinished.
static bool begin(Writer *writer, Span partial_manifest, Error *error)
{
    Path target, origin;
    if (!folder_create(writer->folder.text))
        return cannot_write(writer, "", error);
    if (realpath(writer->folder.text, target.text) &&
        realpath(writer->loaded->folder.text, origin.text) && text_equal(target.text, origin.text))
        return error_input(error, "%s is where the episode is read from. Export to another folder",
                           writer->folder.text);
    error->kind = ERROR_NONE;
    if (!folder_walk(writer->folder.text, check_replaceable,
                     &(FolderContext){writer, is_earlier_export(writer)}))
        return error->kind == ERROR_NONE && cannot_write(writer, "", error);
    return write_file(writer, FOLDER_PARTIAL_MANIFEST, partial_manifest, error) &&
           (remove_old_files(writer) || cannot_write(writer, "", error));
}

static bool finish(Writer *writer, Span manifest, Error *error)
{
    return add_file(writer, FOLDER_PARTIAL_MANIFEST, manifest, error) &&
           (rename(path_join(writer->folder.text, FOLDER_PARTIAL_MANIFEST).text,
                   path_join(writer->folder.text, FOLDER_MANIFEST).text) == 0 ||
            cannot_write(writer, FOLDER_MANIFEST, error));
}

// A foreign episode, whose folder the store has kept

static bool copy_file(void *context, const char *name, const struct stat *status)
{
    Writer *writer = context;
    if (text_equal(name, FOLDER_MANIFEST))
        return true;
    Path from, to = path_join(writer->folder.text, name), parent = to;
    *strrchr(parent.text, '/') = '\0';
    struct stat copied;
    (void)status; // of a link, if it is one
    if (!loaded_episode_find_file(writer->loaded, name, &from, writer->error))
        return error_failed(writer->error, "%s/%s %s", writer->loaded->folder.text, name,
                            writer->error->message);
    if (!folder_create(parent.text) || !file_copy(from.text, to.text) ||
        stat(to.text, &copied) != 0)
        return error_failed(writer->error, "cannot copy %s to %s: %s", from.text, to.text,
                            strerror(errno));
    writer->totals.files++;
    writer->totals.bytes += copied.st_size;
    return true;
}

static bool copy_foreign(Writer *writer, Error *error)
{
    const LoadedEpisode *loaded = writer->loaded;
    Bytes manifest = {0};
    bool ok =
        (loaded_episode_load_file(loaded, FOLDER_MANIFEST, TEXT_LINE_MAX_BYTES, &manifest, error) ||
         error_failed(error, "another engine recorded it, and its folder is not here, as after "
                             "a bundle. Import the folder that it came from")) &&
        begin(writer, bytes_span(&manifest), error) &&
        (folder_walk(loaded->folder.text, copy_file, writer) ||
         (error->kind == ERROR_NONE &&
          error_failed(error, "cannot list %s: %s", loaded->folder.text, strerror(errno)))) &&
        finish(writer, bytes_span(&manifest), error);
    array_free(&manifest);
    return ok;
}

// One of ours

static bool add_picture(void *context, const FrameImage *picture, Error *error)
{
    Writer *writer = context;
    CaptureRow capture = {picture->sim_frame, .pixel_hash = picture->pixel_hash};
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        Span file = bytes_span(&picture->files[sensor]);
        if (!add_file(writer, layout_image_name(sensor, picture->sim_frame).text, file, error))
            return false;
        capture.image_bytes += (int64_t)file.size;
    }
    writer->totals.images_drawn += picture->was_drawn;
    return capture_log_add(&writer->captures, &capture, error);
}

static bool write_images(Writer *writer, Error *error)
{
    Episode *episode = &writer->loaded->episode;
    ImageRequest request = {writer->loaded,    FOLDER_IMAGES,
                            SENSORS_STORED,    .loads_unknown_version = true,
                            .context = writer, .take = add_picture};
    if (!frame_images_run(&request, error))
        return false;
    // One folder never mixes the looks of two renderers.
    if (writer->totals.images_drawn > 0 &&
        !render_version_is_known(episode->row.spec.render_version)) {
        writer->totals = (FolderTotals){0};
        capture_log_free(&writer->captures);
        request.always_draw = true;
        if (!frame_images_run(&request, error))
            return false;
        episode->row.spec.render_version = RENDER_VERSION;
    }
    episode_replace_images(episode, &writer->captures, FOLDER_IMAGES);
    return true;
}

static bool write_rows(Writer *writer, int file, Error *error)
{
    const Episode *episode = &writer->loaded->episode;
    FrameCursor cursor = {episode};
    Bytes *text = &writer->buffer;
    text->count = 0;
    bool ok = true;
    for (int32_t frame = 0; ok && frame < episode->row.frame_count; frame++) {
        FrameView view;
        TaskTexts task;
        if (!(ok = frame_cursor_seek(&cursor, frame, &view, error) &&
                   frame_cursor_task(&cursor, frame, &task, error)))
            break;
        unreal_json_row(text, episode, &view, &task);
        if (text->count >= FLUSH_BYTES || frame + 1 == episode->row.frame_count) {
            ok = (file_write_all(file, bytes_span(text)) ||
                  cannot_write(writer, FOLDER_TRAJECTORY, error)) &&
                 interrupt_check(error);
            writer->totals.bytes += (int64_t)text->count;
            text->count = 0;
        }
    }
    frame_cursor_free(&cursor);
    return ok;
}

static bool write_trajectory(Writer *writer, Error *error)
{
    int file = open(path_join(writer->folder.text, FOLDER_TRAJECTORY).text,
                    O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return cannot_write(writer, FOLDER_TRAJECTORY, error);
    writer->totals.files++;
    bool ok = write_rows(writer, file, error);
    bool is_closed = close(file) == 0;
    return ok && (is_closed || cannot_write(writer, FOLDER_TRAJECTORY, error));
}

static bool write_archive(Writer *writer, Error *error)
{
    const Episode *episode = &writer->loaded->episode;
    char name[NAME_MAX];
    TEXT_FORMAT(name, FOLDER_ARCHIVE_FORMAT, episode->row.episode_id);
    int64_t bytes = 0;
    Path path = path_join(writer->folder.text, name), parent = path;
    *strrchr(parent.text, '/') = '\0';
    bool ok = (folder_create(parent.text) || cannot_write(writer, name, error)) &&
              bundle_write_alone(path.text, episode, &bytes, error);
    writer->totals.files++;
    writer->totals.bytes += bytes;
    return ok;
}

// The manifest counts its own bytes, so it is written again until its size stops changing.
static Span manifest_text(Writer *writer, bool complete)
{
    json_t *manifest = unreal_json_manifest(&writer->loaded->episode);
    json_object_set_new(manifest, "complete", json_boolean(complete));
    json_object_set_new(manifest, "file_count", json_integer(writer->totals.files + 1));
    Bytes *text = &writer->buffer;
    text->count = 0;
    for (size_t assumed = SIZE_MAX; text->count != assumed;) {
        assumed = text->count;
        json_object_set_new(manifest, "total_bytes",
                            json_integer(writer->totals.bytes + (int64_t)assumed));
        text->count = 0;
        json_text_document(text, manifest);
    }
    json_decref(manifest);
    return bytes_span(text);
}

static bool write_ours(Writer *writer, FolderImages images, Error *error)
{
    Episode *episode = &writer->loaded->episode;
    bool has_images = images == FOLDER_IMAGES_ALWAYS ||
                      (images == FOLDER_IMAGES_AS_RECORDED && episode->row.setup.capture.every > 0);
    if (!has_images)
        episode_forget_images(episode);
    return bundle_can_hold(episode, error) && begin(writer, manifest_text(writer, false), error) &&
           (!has_images || write_images(writer, error)) && write_trajectory(writer, error) &&
           write_archive(writer, error) && finish(writer, manifest_text(writer, true), error);
}

bool unreal_write_episode(LoadedEpisode *loaded, const char *parent, FolderImages images,
                          FolderTotals *totals, Error *error)
{
    const EpisodeRow *row = &loaded->episode.row;
    Writer writer = {loaded, path_join(parent, row->episode_id), .error = error};
    bool ok =
        episode_is_foreign(row) ? copy_foreign(&writer, error) : write_ours(&writer, images, error);
    *totals = writer.totals;
    array_free(&writer.buffer);
    capture_log_free(&writer.captures);
    return ok;
}
