#include "client/dataset/read/manifest.h"

#include <unistd.h>

#include "client/dataset/read/finding_location.h"
#include "client/dataset/read/json_fields.h"
#include "client/dataset/read/unreal_format.h"
#include "common/base/text.h"

#define MANIFEST_MAX_BYTES (1024 * 1024)

#define KEYS_TEXT(fields, key, array) json_fields_text(fields, key, array, sizeof(array))

// As UTF-8, with each line at its own number.
static bool load_text(LoadedEpisode *loaded, Bytes *text, int32_t *line_number, Error *error)
{
    int descriptor = loaded_episode_open_file(loaded, FOLDER_MANIFEST, &(size_t){0}, error);
    if (descriptor < 0)
        return false;
    LineReader file = line_reader_from(descriptor);
    int32_t lines = 0;
    for (Span line; line_reader_next_line(&file, &line, error); lines++) {
        if (text->count + (size_t)(file.line_number - lines) + line.size > MANIFEST_MAX_BYTES) {
            error_set(error, ERROR_INPUT, "is larger than %d bytes", MANIFEST_MAX_BYTES);
            break;
        }
        for (; lines + 1 < file.line_number; lines++)
            array_push(text, '\n');
        bytes_append(text, line.data, line.size);
        array_push(text, '\n');
    }
    *line_number = file.line_number;
    loaded->manifest_sha256 = sha256_finish(&file.digest);
    loaded->sizes.manifest = file.plain;
    line_reader_close(&file);
    return error->kind == ERROR_NONE;
}

static json_t *parse(LoadedEpisode *loaded, Bytes *text, Fault at)
{
    Error error;
    if (!load_text(loaded, text, &at.line, &error)) {
        findings_add(&loaded->findings, at, "%s", error.message);
        return NULL;
    }
    json_error_t problem;
    json_t *object = json_loadb(text->count ? (const char *)text->items : "", text->count,
                                JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (json_is_object(object))
        return object;
    at.line = object ? 1 : problem.line;
    findings_add(&loaded->findings, at, "is not a JSON object%s%s", object ? "" : ": ",
                 object ? "" : problem.text);
    json_decref(object);
    return NULL;
}

static void require_text(JsonFields *fields, const char *key, char *buffer, size_t size)
{
    json_fields_text(fields, key, buffer, size);
    const json_t *value = json_object_get(fields->object, key);
    if (json_is_string(value) && json_string_length(value) == 0)
        json_fields_refuse(fields, key, "some text");
}

static void read_identity(JsonFields *fields, const char *folder_name, EpisodeRow *row)
{
    char unused[NAME_MAX];
    KEYS_TEXT(fields, "episode_id", row->episode_id);
    if (json_fields_has(fields, "episode_id") && !text_equal(row->episode_id, folder_name))
        findings_add(fields->findings, json_fields_fault(fields, "episode_id", "episode_id"),
                     "\"episode_id\" is \"%s\", but the folder is named %s", row->episode_id,
                     folder_name);
    row->setup.mode = (Mode)json_fields_choice(fields, "mode", MODE_NAMES);
    row->setup.seed = json_fields_whole(fields, "seed", INT64_MIN, INT64_MAX);
    KEYS_TEXT(fields, "parent_episode_id", row->parent_episode_id);
    require_text(fields, "course_hash", row->course_hash, sizeof row->course_hash);
    require_text(fields, "git_revision", row->git_revision, sizeof row->git_revision);
    KEYS_TEXT(fields, "engine_version", row->engine_version);
    KEYS_TEXT(fields, "started_utc", row->started_utc);
    KEYS_TEXT(fields, "replay_name", unused);
}

static void read_course(JsonFields *fields, EpisodeRow *row)
{
    row->start.position_cm = json_fields_vec3(fields, "start_position_cm");
    Vec3 rotation_deg = json_fields_vec3(fields, "start_rotation_deg");
    row->start.pitch_deg = rotation_deg.x;
    row->start.yaw_deg = rotation_deg.y;
    json_fields_vec3(fields, "goal_position_cm");
}

static void read_image_settings(JsonFields *fields, EpisodeRow *row)
{
    for (size_t i = 0; i < COUNT_OF(FOLDER_CONSTANTS); i++) {
        const char *key = FOLDER_CONSTANTS[i].key, *text = FOLDER_CONSTANTS[i].text;
        if (text)
            json_fields_expect_text(fields, key, text, "constant");
        else
            json_fields_expect_number(fields, key, FOLDER_CONSTANTS[i].number, 0, "constant");
    }
    double capture_hz = json_fields_number(fields, "capture_hz");
    if (capture_hz == 0)
        return;
    json_fields_expect_number(fields, "capture_hz", FOLDER_CAPTURE_HZ, 0, "constant");
    row->setup.capture = FOLDER_IMAGES;
}

static int32_t read_count(JsonFields *fields, const char *key)
{
    return (int32_t)json_fields_whole(fields, key, 0, INT32_MAX);
}

static void read_totals(JsonFields *fields, LoadedEpisode *loaded)
{
    EpisodeRow *row = &loaded->episode.row;
    row->frame_count = read_count(fields, "trajectory_frames");
    row->capture_frames = read_count(fields, "capture_frames");
    row->capture_dropped = read_count(fields, "capture_dropped");
    json_fields_expect_number(fields, "duration_s", (double)row->frame_count / FRAMES_PER_SECOND,
                              1e-5, "totals");
    loaded->sizes.files = read_count(fields, "file_count");
    loaded->sizes.bytes = json_fields_whole(fields, "total_bytes", 0, INT64_MAX);

    row->ending.reason =
        (EndReason)(json_fields_choice(fields, "end_reason", END_REASON_NAMES + 1) + 1);
    row->status = STATUS_COMPLETE;
    if (!json_fields_flag(fields, "complete") &&
        json_is_false(json_object_get(fields->object, "complete")))
        findings_add(fields->findings, json_fields_fault(fields, "complete", "unfinished"),
                     "\"complete\" is false");
}

static void read_shots(JsonFields *fields, EpisodeRow *row)
{
    char target[NAME_MAX];
    require_text(fields, "primary_target_id", target, sizeof target);
    json_fields_vec3(fields, "target_position_cm");
    json_fields_expect_text(fields, "combat_contract", FOLDER_COMBAT_CONTRACT, "constant");
    row->shots_fired = read_count(fields, "shots_fired");
    row->shots_hit = read_count(fields, "shots_hit");
    double rate = row->shots_fired ? (double)row->shots_hit / row->shots_fired : 0;
    json_fields_expect_number(fields, "shot_hit_rate", rate, 1e-9, "totals");
}

static void read_match(JsonFields *fields, EpisodeRow *row, Manifest *manifest)
{
    if (!json_fields_has(fields, "match_id"))
        return;
    KEYS_TEXT(fields, "match_id", row->match_id);
    row->pawn = read_count(fields, "pawn");
    row->team = read_count(fields, "team");
    row->first_world_frame = read_count(fields, "first_world_frame");
    row->branch_frame = read_count(fields, "branch_frame");
    if (row->parent_episode_id[0] || row->setup.mode == MODE_INPUT_REPLAY)
        return;
    KEYS_TEXT(fields, "branch_parent_episode_id", row->parent_episode_id);
    manifest->is_branch = true;
}

static void read_study(JsonFields *fields, StudyRound *round)
{
    KEYS_TEXT(fields, "study", round->study);
    round->number = read_count(fields, "study_round");
    round->practice = json_fields_flag(fields, "practice");
    round->attempt = read_count(fields, "attempt");
    round->counted = json_fields_flag(fields, "counted");
}

// Leaves the text as it is unless the key has an object that fits.
static void read_object(const json_t *object, const char *key, char buffer[SETTINGS_SIZE])
{
    const json_t *value = json_object_get(object, key);
    char *text = json_is_object(value) ? json_dumps(value, JSON_COMPACT) : NULL;
    if (text && strlen(text) < SETTINGS_SIZE && text_is_printable(text, strlen(text)))
        text_copy(buffer, SETTINGS_SIZE, text);
    free(text);
}

static void read_camera(const json_t *object, CameraDef *camera)
{
    const json_t *intrinsics = json_object_get(object, "camera_intrinsics");
    CameraDef listed = {json_number_value(json_object_get(intrinsics, "horizontal_fov_deg"))};
    *camera = camera_is_possible(listed) ? listed : CAMERA_DEFAULT;
}

// They count only while they agree with "end_reason".
static void read_script_ending(const json_t *object, Ending *ending)
{
    const char *word = json_string_value(json_object_get(object, "script_end_reason"));
    Ending own = *ending;
    own.success = json_is_true(json_object_get(object, "success"));
    if ((!word || ending_set_name(&own, word)) && end_reason_is_natural(own.reason) &&
        folder_end_reason(&own) == ending->reason)
        *ending = own;
}

// Our own additions. To other writers they are unknown keys, so a strange value is passed over.
static void read_additions(const json_t *object, EpisodeRow *row, Manifest *manifest)
{
    Findings ignored = {0};
    JsonFields fields = {object, &ignored, {.rule = ""}};
    row->setup.pace = PACE_REALTIME;
    read_camera(object, &row->spec.camera);
    TEXT_COPY(row->setup.scenario, "unreal");
    TEXT_COPY(row->setup.settings, "{}");
    TEXT_COPY(row->setup.params, "{}");
    TEXT_COPY(row->match_id, row->episode_id);
    if (json_fields_has(&fields, "sim_version")) {
        row->spec.sim_version = read_count(&fields, "sim_version");
        row->spec.render_version = read_count(&fields, "render_version");
        row->filled_frames = read_count(&fields, "filled_frames");
        row->script_errors = read_count(&fields, "script_errors");
        row->total_reward = json_fields_number(&fields, "total_reward");
        row->setup.pace = (Pace)json_fields_choice(&fields, "pace", PACE_NAMES);
        KEYS_TEXT(&fields, "scenario", row->setup.scenario);
        KEYS_TEXT(&fields, "client_name", row->client_name);
        KEYS_TEXT(&fields, "tag", row->setup.tag);
        read_match(&fields, row, manifest);
        read_study(&fields, &row->round);
        read_object(object, "settings", row->setup.settings);
        read_object(object, "params", row->setup.params);
        if (!button_set_from_json(json_object_get(object, "buttons"), &row->spec.buttons))
            row->spec.buttons = (ButtonSet){0};
        if (!observation_set_from_json(json_object_get(object, "observations"),
                                       &row->spec.observations))
            row->spec.observations = (ObservationSet){0};
        read_script_ending(object, &row->ending);
    }
    findings_free(&ignored);
}

static bool stays_inside(const char *path)
{
    char padded[NAME_MAX + 2];
    TEXT_FORMAT(padded, "/%s/", path);
    return path[0] != '\0' && path[0] != '/' && path[1] != ':' && !strstr(padded, "/../");
}

static void read_archive_path(JsonFields *fields, Manifest *manifest)
{
    fields->failed = false;
    json_fields_path(fields, "replay_archive_path", manifest->archive, sizeof manifest->archive);
    if (fields->failed || stays_inside(manifest->archive))
        return;
    json_fields_refuse(fields, "replay_archive_path", "a path inside the episode's folder");
    manifest->archive[0] = '\0';
}

static bool read_keys(JsonFields *fields, LoadedEpisode *loaded, Manifest *manifest)
{
    EpisodeRow *row = &loaded->episode.row;
    manifest->schema_version =
        (int)json_fields_whole(fields, "schema_version", 1, FOLDER_SCHEMA_VERSION);
    if (fields->failed)
        return false;
    read_identity(fields, loaded->name, row);
    read_course(fields, row);
    read_image_settings(fields, row);
    read_totals(fields, loaded);
    if (manifest->schema_version >= 2)
        read_shots(fields, row);
    read_additions(fields->object, row, manifest);
    row->intrinsics =
        camera_intrinsics(row->spec.camera, row->setup.capture.width, row->setup.capture.height);
    read_archive_path(fields, manifest);
    return true;
}

bool manifest_read(LoadedEpisode *loaded, Manifest *manifest)
{
    *manifest = (Manifest){0};
    FindingLocation location;
    if (access(path_join(loaded->folder.text, FOLDER_PARTIAL_MANIFEST).text, F_OK) == 0) {
        Fault partial =
            finding_location_of_file(&location, loaded, "unfinished", FOLDER_PARTIAL_MANIFEST);
        findings_add(&loaded->findings, partial,
                     "is still there, so whatever wrote this folder has not finished");
    }
    Bytes text = {0};
    Fault at = finding_location_of_file(&location, loaded, "manifest", FOLDER_MANIFEST);
    json_t *object = parse(loaded, &text, at);
    bool ok = object && read_keys(&(JsonFields){object, &loaded->findings, at, bytes_span(&text)},
                                  loaded, manifest);
    json_decref(object);
    array_free(&text);
    return ok;
}
