#include "client/dataset/report/capture_pairs.h"
#include "client/dataset/report/section.h"
#include "client/dataset/report/statistics.h"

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

static Distribution *frame_times_for(EngineCost *cost, const Episode *episode, int32_t sim_frame)
{
    if (episode->row.setup.capture.every == 0)
        return &cost->capture_off_ms;
    return episode_find_capture(episode, sim_frame) ? &cost->with_image_ms
                                                    : &cost->between_images_ms;
}

static void add_cost(void *state, const SectionContext *subject)
{
    Cost *costs = state;
    const Episode *episode = subject->episode;
    EngineCost *cost = episode_is_foreign(&episode->row) ? &costs->foreign : &costs->own;
    capture_pairs_add(&costs->pairs, episode);
    cost->episodes++;
    cost->images += episode->row.capture_frames;
    cost->dropped += episode->row.capture_dropped;
    array_for_each (frame, &episode->rows.frames)
        distribution_add(frame_times_for(cost, episode, frame->sim_frame), frame->frame_time_ms);
    array_for_each (capture, &episode->rows.captures)
        if (!capture->dropped)
            distribution_add(&cost->pair_bytes, (double)capture->image_bytes);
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

const Section SECTION_CAPTURE = {"capture", sizeof(Cost), add_cost, cost_json};
