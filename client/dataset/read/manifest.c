#include "client/dataset/read/manifest.h"

#include <unistd.h>

#include "client/dataset/read/folder_format.h"
#include "client/dataset/read/keys.h"
#include "client/dataset/read/place.h"
#include "common/base/text.h"

#define MANIFEST_MAX_BYTES (1024 * 1024)

#define KEYS_TEXT(keys, key, array) keys_text(keys, key, array, sizeof(array))

// As UTF-8, with each line at its own number.
static bool load_text(Reading *reading, Bytes *text, int32_t *line_number, Error *error)
{
    int descriptor = reading_open_file(reading, FOLDER_MANIFEST, &(size_t){0}, error);
    if (descriptor < 0)
        return false;
    TextFile file = text_file_from(descriptor);
    int32_t lines = 0;
    for (Span line; text_file_next_line(&file, &line, error); lines++) {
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
    reading->manifest_sha256 = sha256_finish(&file.digest);
    reading->sizes.manifest = file.plain;
    text_file_close(&file);
    return error->kind == ERROR_NONE;
}

static json_t *parse(Reading *reading, Bytes *text, Fault at)
{
    Error error;
    if (!load_text(reading, text, &at.line, &error)) {
        findings_add(&reading->findings, at, "%s", error.message);
        return NULL;
    }
    json_error_t problem;
    json_t *object = json_loadb(text->count ? (const char *)text->items : "", text->count,
                                JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (json_is_object(object))
        return object;
    at.line = object ? 1 : problem.line;
    findings_add(&reading->findings, at, "is not a JSON object%s%s", object ? "" : ": ",
                 object ? "" : problem.text);
    json_decref(object);
    return NULL;
}

static void require_text(Keys *keys, const char *key, char *buffer, size_t size)
{
    keys_text(keys, key, buffer, size);
    const json_t *value = json_object_get(keys->object, key);
    if (json_is_string(value) && json_string_length(value) == 0)
        keys_refuse(keys, key, "some text");
}

static void read_identity(Keys *keys, const char *folder_name, EpisodeRow *row)
{
    char unused[NAME_MAX];
    KEYS_TEXT(keys, "episode_id", row->episode_id);
    if (keys_has(keys, "episode_id") && !text_equal(row->episode_id, folder_name))
        findings_add(keys->findings, keys_fault(keys, "episode_id", "episode_id"),
                     "\"episode_id\" is \"%s\", but the folder is named %s", row->episode_id,
                     folder_name);
    row->setup.mode = (Mode)keys_choice(keys, "mode", MODE_NAMES);
    row->setup.seed = keys_whole(keys, "seed", INT64_MIN, INT64_MAX);
    KEYS_TEXT(keys, "parent_episode_id", row->parent_episode_id);
    require_text(keys, "course_hash", row->course_hash, sizeof row->course_hash);
    require_text(keys, "git_revision", row->git_revision, sizeof row->git_revision);
    KEYS_TEXT(keys, "engine_version", row->engine_version);
    KEYS_TEXT(keys, "started_utc", row->started_utc);
    KEYS_TEXT(keys, "replay_name", unused);
}

static void read_course(Keys *keys, EpisodeRow *row)
{
    row->start.position_cm = keys_vec3(keys, "start_position_cm");
    Vec3 rotation_deg = keys_vec3(keys, "start_rotation_deg");
    row->start.pitch_deg = rotation_deg.x;
    row->start.yaw_deg = rotation_deg.y;
    keys_vec3(keys, "goal_position_cm");
}

static void read_image_settings(Keys *keys, EpisodeRow *row)
{
    for (size_t i = 0; i < COUNT_OF(FOLDER_CONSTANTS); i++) {
        const char *key = FOLDER_CONSTANTS[i].key, *text = FOLDER_CONSTANTS[i].text;
        if (text)
            keys_expect_text(keys, key, text, "constant");
        else
            keys_expect_number(keys, key, FOLDER_CONSTANTS[i].number, 0, "constant");
    }
    double capture_hz = keys_number(keys, "capture_hz");
    if (capture_hz == 0)
        return;
    keys_expect_number(keys, "capture_hz", FOLDER_CAPTURE_HZ, 0, "constant");
    row->setup.capture = FOLDER_IMAGES;
    row->intrinsics = image_intrinsics(FOLDER_IMAGES.width, FOLDER_IMAGES.height);
}

static int32_t read_count(Keys *keys, const char *key)
{
    return (int32_t)keys_whole(keys, key, 0, INT32_MAX);
}

static void read_totals(Keys *keys, Reading *reading)
{
    EpisodeRow *row = &reading->episode.row;
    row->frame_count = read_count(keys, "trajectory_frames");
    row->capture_frames = read_count(keys, "capture_frames");
    row->capture_dropped = read_count(keys, "capture_dropped");
    keys_expect_number(keys, "duration_s", (double)row->frame_count / FRAMES_PER_SECOND, 1e-5,
                       "totals");
    reading->sizes.files = read_count(keys, "file_count");
    reading->sizes.bytes = keys_whole(keys, "total_bytes", 0, INT64_MAX);

    row->end_reason = (EndReason)(keys_choice(keys, "end_reason", END_REASON_NAMES + 1) + 1);
    row->status = STATUS_COMPLETE;
    if (!keys_flag(keys, "complete") && json_is_false(json_object_get(keys->object, "complete")))
        findings_add(keys->findings, keys_fault(keys, "complete", "unfinished"),
                     "\"complete\" is false");
}

static void read_shots(Keys *keys, EpisodeRow *row)
{
    char target[NAME_MAX];
    require_text(keys, "primary_target_id", target, sizeof target);
    keys_vec3(keys, "target_position_cm");
    keys_expect_text(keys, "combat_contract", FOLDER_COMBAT_CONTRACT, "constant");
    row->shots_fired = read_count(keys, "shots_fired");
    row->shots_hit = read_count(keys, "shots_hit");
    double rate = row->shots_fired ? (double)row->shots_hit / row->shots_fired : 0;
    keys_expect_number(keys, "shot_hit_rate", rate, 1e-9, "totals");
}

static void read_match(Keys *keys, EpisodeRow *row, Manifest *manifest)
{
    if (!keys_has(keys, "match_id"))
        return;
    KEYS_TEXT(keys, "match_id", row->match_id);
    row->pawn = read_count(keys, "pawn");
    row->team = read_count(keys, "team");
    row->first_world_frame = read_count(keys, "first_world_frame");
    row->branch_frame = read_count(keys, "branch_frame");
    if (row->parent_episode_id[0] || row->setup.mode == MODE_INPUT_REPLAY)
        return;
    KEYS_TEXT(keys, "branch_parent_episode_id", row->parent_episode_id);
    manifest->is_branch = true;
}

static void read_study(Keys *keys, StudyRound *round)
{
    KEYS_TEXT(keys, "study", round->study);
    round->number = read_count(keys, "study_round");
    round->practice = keys_flag(keys, "practice");
    round->attempt = read_count(keys, "attempt");
    round->counted = keys_flag(keys, "counted");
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

// Our own additions. To other writers they are unknown keys, so a strange value is passed over.
static void read_additions(const json_t *object, EpisodeRow *row, Manifest *manifest)
{
    Findings ignored = {0};
    Keys keys = {object, &ignored, {.rule = ""}};
    row->setup.pace = PACE_REALTIME;
    TEXT_COPY(row->setup.scenario, "unreal");
    TEXT_COPY(row->setup.settings, "{}");
    TEXT_COPY(row->setup.params, "{}");
    TEXT_COPY(row->match_id, row->episode_id);
    if (keys_has(&keys, "sim_version")) {
        row->sim_version = read_count(&keys, "sim_version");
        row->render_version = read_count(&keys, "render_version");
        row->filled_frames = read_count(&keys, "filled_frames");
        row->script_errors = read_count(&keys, "script_errors");
        row->total_reward = keys_number(&keys, "total_reward");
        row->setup.pace = (Pace)keys_choice(&keys, "pace", PACE_NAMES);
        KEYS_TEXT(&keys, "scenario", row->setup.scenario);
        KEYS_TEXT(&keys, "client_name", row->client_name);
        KEYS_TEXT(&keys, "tag", row->setup.tag);
        read_match(&keys, row, manifest);
        read_study(&keys, &row->round);
        read_object(object, "settings", row->setup.settings);
        read_object(object, "params", row->setup.params);
    }
    findings_free(&ignored);
}

static bool stays_inside(const char *path)
{
    char padded[NAME_MAX + 2];
    TEXT_FORMAT(padded, "/%s/", path);
    return path[0] != '\0' && path[0] != '/' && path[1] != ':' && !strstr(padded, "/../");
}

static void read_archive_path(Keys *keys, Manifest *manifest)
{
    keys->failed = false;
    keys_path(keys, "replay_archive_path", manifest->archive, sizeof manifest->archive);
    if (keys->failed || stays_inside(manifest->archive))
        return;
    keys_refuse(keys, "replay_archive_path", "a path inside the episode's folder");
    manifest->archive[0] = '\0';
}

static bool read_keys(Keys *keys, Reading *reading, Manifest *manifest)
{
    EpisodeRow *row = &reading->episode.row;
    manifest->schema_version = (int)keys_whole(keys, "schema_version", 1, FOLDER_SCHEMA_VERSION);
    if (keys->failed)
        return false;
    read_identity(keys, reading->name, row);
    read_course(keys, row);
    read_image_settings(keys, row);
    read_totals(keys, reading);
    if (manifest->schema_version >= 2)
        read_shots(keys, row);
    read_additions(keys->object, row, manifest);
    read_archive_path(keys, manifest);
    return true;
}

bool manifest_read(Reading *reading, Manifest *manifest)
{
    *manifest = (Manifest){0};
    Place place;
    if (access(path_join(reading->folder.text, FOLDER_PARTIAL_MANIFEST).text, F_OK) == 0) {
        Fault partial = place_of_file(&place, reading, "unfinished", FOLDER_PARTIAL_MANIFEST);
        findings_add(&reading->findings, partial,
                     "is still there, so whatever wrote this folder has not finished");
    }
    Bytes text = {0};
    Fault at = place_of_file(&place, reading, "manifest", FOLDER_MANIFEST);
    json_t *object = parse(reading, &text, at);
    bool ok = object && read_keys(&(Keys){object, &reading->findings, at, bytes_span(&text)},
                                  reading, manifest);
    json_decref(object);
    array_free(&text);
    return ok;
}
