// What capture adds to a frame's time, from seeds that `simtrace bench capture` has played both
// without images and with them.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

#define CAPTURE_PAIR_TAG "bench-capture"
#define CAPTURE_PAIRS_MAX 1000
// Far more than the benchmark plays. An exact percentile needs every frame's time in memory.
#define CAPTURE_PAIR_FRAMES_MAX (3600 * FRAMES_PER_SECOND)

typedef struct CapturePair {
    int64_t seed;
    struct {
        int32_t frame_count; // 0 until it is known
        double p95_ms;
    } sides[2]; // without images, and with
} CapturePair;

// A zeroed one is empty.
typedef struct CapturePairs {
    CapturePair items[CAPTURE_PAIRS_MAX];
    size_t count;
    double times_ms[CAPTURE_PAIR_FRAMES_MAX]; // of the episode that is being read, by frame
} CapturePairs;

// Give it episodes oldest first, each after all of its frames, and it keeps each seed's newest
// pair. It passes over any that lack the tag, were cut short, are too long or lost an image.
void capture_pairs_add_frames(CapturePairs *pairs, const EpisodeRow *row, const FrameRows *frames);
void capture_pairs_add(CapturePairs *pairs, const EpisodeRow *row);

// The number of `pairs`, the medians of their p95s as `off_ms` and `on_ms`, the median difference
// as `rise_ms`, and its bootstrap 95% interval from `low_ms` to `high_ms`. Null if there is no
// pair.
json_t *capture_pairs_json(const CapturePairs *pairs);
