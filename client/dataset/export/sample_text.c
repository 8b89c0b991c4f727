#include "client/dataset/export/sample_text.h"

#include "client/dataset/draw/projector.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/json_text.h"

typedef void PutItem(SampleText *samples, const FrameRow *frame);

int32_t sample_count(int32_t frame_count, int32_t every)
{
    return (frame_count - 1 + every - 1) / every;
}

SampleText sample_text_start(const Episode *episode, Split split, int32_t every,
                             bool has_segmentation)
{
    Bytes text = {0};
    bytes_format(&text, "{\"schema_version\":%d,", SAMPLE_SCHEMA_VERSION);
    features_put_identity(&text, &episode->row, split);
    if (has_segmentation) {
        json_t *names = projector_segment_names(episode);
        bytes_append_text(&text, ",\"segment_names\":");
        json_text_value(&text, names);
        json_decref(names);
    }
    return (SampleText){episode, every, text, text.count};
}

static void put_action(SampleText *samples, const FrameRow *frame)
{
    features_put_action(&samples->text, frame);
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
    {"actions", put_action},
    {"filled", put_filled},
    {"rewards", put_reward},
    {"collisions", put_collision},
    {"combat_events", put_combat_events},
};

static void put_lists(SampleText *samples, const FrameRow *observation, const FrameRow *outcome)
{
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        bytes_format(&samples->text, ",\"%s\":[", LISTS[list].key);
        for (const FrameRow *frame = observation + 1; frame <= outcome; frame++) {
            LISTS[list].put(samples, frame);
            array_push(&samples->text, frame < outcome ? ',' : ']');
        }
    }
}

Span sample_text_at(SampleText *samples, int32_t sim_frame)
{
    const EpisodeRow *row = &samples->episode->row;
    const FrameRow *frames = samples->episode->rows.frames.items;
    const FrameRow *observation = &frames[sim_frame];
    int32_t next_image = (sim_frame / samples->every + 1) * samples->every;
    const FrameRow *outcome = &frames[MIN(next_image, row->frame_count - 1)];
    Bytes *out = &samples->text;

    out->count = samples->shared_size;
    bytes_format(out, ",\"observation_sim_frame\":%d,\"observation_state\":", sim_frame);
    features_put_state(out, observation);
    // Frame 0's action comes before any image, and would otherwise be in no sample.
    bytes_format(
        out, ",\"previous_filled\":%s,\"previous_action\":", json_text_flag(observation->filled));
    features_put_action(out, observation);
    put_lists(samples, observation, outcome);
    bytes_format(out, ",\"outcome_sim_frame\":%d,\"outcome_state\":", outcome->sim_frame);
    features_put_state(out, outcome);
    array_push(out, ',');
    features_put_ending(out, row, outcome);
    bytes_append_text(out, "}\n");
    return bytes_span(out);
}

void sample_text_free(SampleText *samples)
{
    array_free(&samples->text);
}
