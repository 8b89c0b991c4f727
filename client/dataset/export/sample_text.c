#include "client/dataset/export/sample_text.h"

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/json_text.h"

typedef void PutItem(SampleText *samples, const FrameRow *frame);

SampleText sample_text_start(const Episode *episode, Split split, bool has_segmentation)
{
    Bytes text = {0};
    bytes_format(&text, "{\"schema_version\":%d,", SAMPLE_SCHEMA_VERSION);
    features_put_identity(&text, &episode->row, split);
    if (has_segmentation) {
        json_t *names = frame_images_segment_names(episode);
        bytes_append_text(&text, ",\"segment_names\":");
        json_text_value(&text, names);
        json_decref(names);
    }
    return (SampleText){episode, text, text.count};
}

static void put_action(SampleText *samples, const FrameRow *frame)
{
    features_put_action(&samples->text, frame->action);
}

static void put_applied_action(SampleText *samples, const FrameRow *frame)
{
    features_put_action(&samples->text, frame_applied_action(frame));
}

static void put_steered(SampleText *samples, const FrameRow *frame)
{
    bytes_append_text(&samples->text, json_text_flag(frame->steered));
}

static void put_cut(SampleText *samples, const FrameRow *frame)
{
    bytes_append_text(&samples->text, json_text_flag(frame->cut));
}

static void put_filled(SampleText *samples, const FrameRow *frame)
{
    bytes_append_text(&samples->text, json_text_flag(frame->filled));
}

static void put_reward(SampleText *samples, const FrameRow *frame)
{
    if (episode_is_foreign(&samples->episode->row))
        bytes_append_text(&samples->text, "null");
    else
        json_text_number(&samples->text, frame->reward);
}

static void put_collision(SampleText *samples, const FrameRow *frame)
{
    bytes_append_text(&samples->text, json_text_flag(frame->collision));
}

static void put_combat_events(SampleText *samples, const FrameRow *frame)
{
    json_text_combat_events(&samples->text, samples->episode, frame->sim_frame,
                            &samples->next_event);
}

// Each is a list with an item for every frame after the observation, up to the outcome.
static const struct {
    const char *key;
    PutItem *put;
} LISTS[] = {
    {"actions", put_action},       {"applied_actions", put_applied_action},
    {"steered", put_steered},      {"cuts", put_cut},
    {"filled", put_filled},        {"rewards", put_reward},
    {"collisions", put_collision}, {"combat_events", put_combat_events},
};

static void put_lists(SampleText *samples, const FrameRow *first, const FrameRow *outcome)
{
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        bytes_format(&samples->text, ",\"%s\":[", LISTS[list].key);
        for (const FrameRow *frame = first; frame <= outcome; frame++) {
            LISTS[list].put(samples, frame);
            array_push(&samples->text, frame < outcome ? ',' : ']');
        }
    }
}

// The episode's rows have been checked, so its scene decodes.
static FrameRow start_row(const Episode *episode)
{
    ScenePlayback *stage = scene_playback_create(episode, &(Error){0});
    FrameRow start = stage_start_row(stage);
    scene_playback_destroy(stage);
    return start;
}

Span sample_text_at(SampleText *samples, int32_t observed_frame, int32_t outcome_frame)
{
    const Episode *episode = samples->episode;
    const FrameRow *frames = episode->rows.frames.items, *outcome = &frames[outcome_frame];
    FrameRow observation =
        observed_frame == SCENE_PLAYBACK_START ? start_row(episode) : frames[observed_frame];
    Bytes *out = &samples->text;

    out->count = samples->shared_size;
    bytes_format(out, ",\"observation_sim_frame\":%d,\"observation_state\":", observed_frame);
    features_put_state(out, &observation);
    // Frame 0's action comes before any image, and would otherwise be in no sample.
    bytes_format(
        out, ",\"previous_filled\":%s,\"previous_action\":", json_text_flag(observation.filled));
    features_put_action(out, observation.action);
    put_lists(samples, &frames[observed_frame + 1], outcome);
    bytes_append_text(out, ",\"events\":");
    json_text_events_as_string(out, episode, observed_frame + 1, outcome_frame);
    bytes_format(out, ",\"outcome_sim_frame\":%d,\"outcome_state\":", outcome->sim_frame);
    features_put_state(out, outcome);
    array_push(out, ',');
    features_put_ending(out, &episode->row, outcome);
    bytes_append_text(out, "}\n");
    return bytes_span(out);
}

void sample_text_free(SampleText *samples)
{
    array_free(&samples->text);
}
