#include "client/dataset/export/sample_text.h"

#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/export/event_json.h"
#include "client/dataset/export/features.h"
#include "client/util/json_text.h"

// Above this many, a sample names only the actors of the frames near it. Otherwise the size of the
// shards would grow with the square of the episode's length.
#define EPISODE_SEGMENT_NAMES_MAX 1024

typedef void PutItem(Bytes *out, const EpisodeRow *row, const FrameView *view);

static void put_action(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    features_put_action(out, &row->spec.buttons, view->frame, frame_action_number);
}

static void put_applied_action(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    features_put_action(out, &row->spec.buttons, view->frame, frame_applied_number);
}

static void put_reward(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    if (episode_is_foreign(row))
        bytes_append_text(out, "null");
    else
        json_text_number(out, view->frame->reward);
}

static void put_health(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    (void)row;
    bytes_format(out, "%d", view->frame->health);
}

static void put_combat_events(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    (void)row;
    event_json_combat_list(out, view->events, view->event_count);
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

// A zero range is the whole episode.
static bool set_segment_names(SampleText *samples, FrameRange range, Error *error)
{
    json_t *names = frame_images_segment_names(samples->frames.episode, range, error);
    if (!names)
        return false;
    samples->text.count = samples->identity_size;
    bytes_append_text(&samples->text, ",\"segment_names\":");
    json_text_value(&samples->text, names);
    samples->shared_size = samples->text.count;
    if (range.end > 0)
        samples->names_end = range.end;
    else if (json_object_size(names) > EPISODE_SEGMENT_NAMES_MAX)
        samples->names_end = SCENE_PLAYBACK_START;
    json_decref(names);
    return true;
}

bool sample_text_start(SampleText *samples, const Episode *episode, Split split,
                       bool has_segmentation, Error *error)
{
    *samples = (SampleText){.frames = {episode}, .names_end = INT32_MAX};
    bytes_format(&samples->text, "{\"schema_version\":%d,", SAMPLE_SCHEMA_VERSION);
    features_put_identity(&samples->text, &episode->row, split);
    samples->identity_size = samples->shared_size = samples->text.count;
    return !has_segmentation || set_segment_names(samples, (FrameRange){0}, error);
}

static void add_items(SampleText *samples, const FrameView *view)
{
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        Bytes *items = &samples->lists[list];
        if (items->count > 0)
            array_push(items, ',');
        const bool *flag = (const void *)((const char *)view->frame + LISTS[list].flag_offset);
        if (LISTS[list].put)
            LISTS[list].put(items, &samples->frames.episode->row, view);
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
    if (observed_frame >= samples->names_end && !set_segment_names(samples, near, error))
        return false;
    FrameRow observation =
        observed_frame == SCENE_PLAYBACK_START ? start_row(episode) : *picture->rows.frame;
    Bytes *out = &samples->text;

    out->count = samples->shared_size;
    bytes_format(out, ",\"observation_sim_frame\":%d,\"observation_state\":", observed_frame);
    features_put_state(out, &observation);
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
}
