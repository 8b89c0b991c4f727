#include "client/dataset/export/sample_text.h"

#include "client/dataset/draw/label_names.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/export/event_json.h"
#include "client/dataset/export/features.h"
#include "client/util/json_text.h"

// Above this many, a sample names only the actors of the frames near it. Otherwise the size of the
// shards would grow with the square of the episode's length.
#define EPISODE_NAMES_MAX 1024

typedef void PutItem(Bytes *out, const SampleText *samples, const FrameView *view);

static void put_action(Bytes *out, const SampleText *samples, const FrameView *view)
{
    features_put_action(out, &samples->frames.episode->row.spec.buttons, view->frame,
                        frame_action_number);
}

static void put_applied_action(Bytes *out, const SampleText *samples, const FrameView *view)
{
    features_put_action(out, &samples->frames.episode->row.spec.buttons, view->frame,
                        frame_applied_number);
}

static void put_reward(Bytes *out, const SampleText *samples, const FrameView *view)
{
    if (episode_is_foreign(&samples->frames.episode->row))
        bytes_append_text(out, samples->format->unknown_reward_is_nan ? "NaN" : "null");
    else
        json_text_number(out, view->frame->reward);
}

static void put_health(Bytes *out, const SampleText *samples, const FrameView *view)
{
    (void)samples;
    bytes_format(out, "%d", view->frame->health);
}

static void put_combat_events(Bytes *out, const SampleText *samples, const FrameView *view)
{
    (void)samples;
    Bytes list = {0};
    event_json_combat_list(&list, view->events, view->event_count);
    array_push(&list, '\0');
    // No shot is the empty text, which is false, as an empty list is.
    json_text_string(out, list.count == sizeof "[]" ? "" : (const char *)list.items);
    array_free(&list);
}

// Each is a list with an item for every frame after the observation, up to the outcome.
static const struct {
    const char *key;
    PutItem *put; // NULL for a flag
    size_t flag_offset;
} LISTS[] = {
    {"actions", put_action},
    {"applied_actions", put_applied_action},
    {"steered", .flag_offset = offsetof(FrameRow, steered)},
    {"cuts", .flag_offset = offsetof(FrameRow, cut)},
    {"filled", .flag_offset = offsetof(FrameRow, filled)},
    {"rewards", put_reward},
    {"collisions", .flag_offset = offsetof(FrameRow, collision)},
    {"combat_events", put_combat_events},
    {"health", put_health},
};

_Static_assert(COUNT_OF(LISTS) == SAMPLE_LIST_COUNT, "the header has room for each");

// Returns how many names the table has.
static size_t add_names(const SampleText *samples, json_t *tables, Sensor sensor, json_t *names)
{
    if (!(samples->format->sensors & SENSOR_BIT(sensor)))
        return 0;
    json_object_set(tables, SENSORS[sensor].name, names);
    return json_object_size(names);
}

// Without the nulls, whose type a loader cannot infer.
static void put_segment_names(Bytes *out, json_t *names)
{
    json_t *known = json_object();
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        if (json_is_string(json_object_iter_value(at)))
            json_object_set(known, json_object_iter_key(at), json_object_iter_value(at));
    bytes_append_text(out, ",\"segment_names\":");
    json_text_value(out, known);
    json_decref(known);
}

// Returns how many it wrote.
static size_t put_names(SampleText *samples, const LabelNames *names)
{
    json_t *tables = json_object();
    size_t segments = add_names(samples, tables, SENSOR_SEGMENTATION, names->segments);
    size_t classes = add_names(samples, tables, SENSOR_SEMANTIC, names->classes);
    char *text = json_dumps(tables, JSON_COMPACT);
    bytes_append_text(&samples->text, ",\"label_names\":");
    json_text_string(&samples->text, text);
    free(text);
    json_decref(tables);
    if (segments > 0 && samples->format->with_segment_names)
        put_segment_names(&samples->text, names->segments);
    return segments + classes;
}

// A zero range is the whole episode.
static bool set_label_names(SampleText *samples, FrameRange range, Error *error)
{
    LabelNames names;
    if (!label_names_read(samples->frames.episode, range, &samples->format->rig, &names, error))
        return false;
    samples->text.count = samples->identity_size;
    size_t count = put_names(samples, &names);
    samples->shared_size = samples->text.count;
    if (range.end > 0)
        samples->names_end = range.end;
    else if (count > EPISODE_NAMES_MAX)
        samples->names_end = SCENE_PLAYBACK_START;
    label_names_free(&names);
    return true;
}

bool sample_text_start(SampleText *samples, const Episode *episode, Split split,
                       const SampleFormat *format, Error *error)
{
    *samples = (SampleText){{episode}, format, .names_end = INT32_MAX};
    bytes_format(&samples->text, "{\"schema_version\":%d,", SAMPLE_SCHEMA_VERSION);
    features_put_identity(&samples->text, &episode->row, split);
    samples->identity_size = samples->shared_size = samples->text.count;
    return !(format->sensors & (SENSOR_BIT(SENSOR_SEGMENTATION) | SENSOR_BIT(SENSOR_SEMANTIC))) ||
           set_label_names(samples, (FrameRange){0}, error);
}

void sample_text_add_camera(SampleText *samples, const FrameImage *picture)
{
    const CameraMount *mount = &samples->format->rig.mounts[picture->camera_index];
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (SENSORS_OF_CAMERA & SENSOR_BIT(sensor))
            frame_images_put_matrix(&samples->members, camera_mount_key(mount, sensor).text,
                                    &picture->image, sensor);
}

static void add_items(SampleText *samples, const FrameView *view)
{
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        Bytes *items = &samples->lists[list];
        if (items->count > 0)
            array_push(items, ',');
        const bool *flag = (const void *)((const char *)view->frame + LISTS[list].flag_offset);
        if (LISTS[list].put)
            LISTS[list].put(items, samples, view);
        else
            bytes_append_text(items, json_text_flag(*flag));
    }
    event_json_add_items(&samples->events, view->events, view->event_count);
}

// Writes the items, and empties them for the next sample.
static void put_lists(SampleText *samples)
{
    Bytes *out = &samples->text;
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        bytes_format(out, ",\"%s\":[", LISTS[list].key);
        bytes_append(out, samples->lists[list].items, samples->lists[list].count);
        array_push(out, ']');
        samples->lists[list].count = 0;
    }
    bytes_append_text(out, ",\"events\":");
    event_json_list_as_string(out, &samples->events);
    samples->events.count = 0;
}

// The episode's rows have been checked, so its scene decodes.
static FrameRow start_row(const Episode *episode)
{
    ScenePlayback *playback = scene_playback_create(episode, &(Error){0});
    FrameRow start = scene_playback_start_row(playback);
    scene_playback_destroy(playback);
    return start;
}

bool sample_text_format(SampleText *samples, const FrameImage *picture, int32_t outcome_frame,
                        Error *error)
{
    const Episode *episode = samples->frames.episode;
    int32_t observed_frame = picture->sim_frame;
    FrameRange near = {observed_frame,
                       MIN(observed_frame + EPISODE_CHUNK_FRAMES, episode->row.frame_count)};
    if (observed_frame >= samples->names_end && !set_label_names(samples, near, error))
        return false;
    FrameRow observation =
        observed_frame == SCENE_PLAYBACK_START ? start_row(episode) : *picture->rows.frame;
    Bytes *out = &samples->text;

    out->count = samples->shared_size;
    bytes_format(out, ",\"observation_sim_frame\":%d,\"observation_state\":", observed_frame);
    features_put_state(out, &observation);
    bytes_append(out, samples->members.items, samples->members.count);
    samples->members.count = 0;
    // Frame 0's action comes before any image, and would otherwise be in no sample.
    bytes_format(
        out, ",\"previous_filled\":%s,\"previous_action\":", json_text_flag(observation.filled));
    features_put_action(out, &episode->row.spec.buttons, &observation, frame_action_number);
    const ObservationSet *observations = &episode->row.spec.observations;
    TaskTexts task;
    if (!frame_cursor_task(&samples->frames, observed_frame, &task, error))
        return false;
    features_put_task(out, observations, &task);
    FrameView view = {&observation};
    for (int32_t frame = observed_frame + 1; frame <= outcome_frame; frame++) {
        if (!frame_cursor_seek(&samples->frames, frame, &view, error))
            return false;
        add_items(samples, &view);
    }
    put_lists(samples);
    bytes_format(out, ",\"outcome_sim_frame\":%d,\"outcome_state\":", outcome_frame);
    features_put_state(out, view.frame);
    if (!frame_cursor_task(&samples->frames, outcome_frame, &task, error))
        return false;
    features_put_observations(out, "outcome_observations", observations, &task);
    array_push(out, ',');
    features_put_ending(out, &episode->row, view.frame);
    bytes_append_text(out, "}\n");
    return true;
}

void sample_text_free(SampleText *samples)
{
    frame_cursor_free(&samples->frames);
    array_free(&samples->text);
    for (size_t list = 0; list < COUNT_OF(LISTS); list++)
        array_free(&samples->lists[list]);
    array_free(&samples->events);
    array_free(&samples->members);
}
