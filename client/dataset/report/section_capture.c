// What images cost, in bytes and in frame time.
#include "client/dataset/report/capture_pairs.h"
#include "client/dataset/report/sections.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

typedef struct EngineCost {
    int64_t episodes, images, dropped;
    Distribution pair_bytes;
    Distribution with_image_ms, between_images_ms, capture_off_ms;
} EngineCost;

// Another engine's frame time covers other work, on another machine, so the two are never mixed.
typedef struct Cost {
    EngineCost own, foreign;
    CapturePairs pairs;
} Cost;

static EngineCost *cost_of_engine(Cost *costs, const EpisodeRow *row)
{
    return episode_is_foreign(row) ? &costs->foreign : &costs->own;
}

static void add_frame_costs(void *state, const Episode *episode, const RowBatch *chunk)
{
    const EpisodeRow *row = &episode->row;
    Cost *costs = state;
    EngineCost *cost = cost_of_engine(costs, row);
    capture_pairs_add_frames(&costs->pairs, row, &chunk->frames);
    size_t next_capture = 0;
    array_for_each (frame, &chunk->frames) {
        bool has_capture = next_capture < chunk->captures.count &&
                           chunk->captures.items[next_capture].sim_frame == frame->sim_frame;
        next_capture += has_capture;
        distribution_add(row->setup.capture.every == 0 ? &cost->capture_off_ms
                         : has_capture                 ? &cost->with_image_ms
                                                       : &cost->between_images_ms,
                         frame->frame_time_ms);
    }
    array_for_each (capture, &chunk->captures)
        if (!capture->dropped)
            distribution_add(&cost->pair_bytes, (double)capture->image_bytes);
}

static void add_cost(void *state, const SectionContext *input)
{
    Cost *costs = state;
    const EpisodeRow *row = &input->episode->row;
    EngineCost *cost = cost_of_engine(costs, row);
    capture_pairs_add(&costs->pairs, row);
    cost->episodes++;
    cost->images += row->capture_frames;
    cost->dropped += row->capture_dropped;
}

static json_t *engine_json(const EngineCost *cost)
{
    if (cost->episodes == 0)
        return json_null();
    json_t *times = json_pack("{so so so}", "with_image", distribution_json(&cost->with_image_ms),
                              "between_images", distribution_json(&cost->between_images_ms),
                              "capture_off", distribution_json(&cost->capture_off_ms));
    return json_pack("{sI sI sI so so}", "episodes", (json_int_t)cost->episodes, "images",
                     (json_int_t)cost->images, "dropped", (json_int_t)cost->dropped, "pair_bytes",
                     distribution_json(&cost->pair_bytes), "frame_time_ms", times);
}

static json_t *cost_json(const void *state)
{
    const Cost *costs = state;
    return json_pack("{so so so}", "own", engine_json(&costs->own), "foreign",
                     engine_json(&costs->foreign), "paired", capture_pairs_json(&costs->pairs));
}

const Section SECTION_CAPTURE = {"capture", sizeof(Cost), add_cost, cost_json, add_frame_costs};
