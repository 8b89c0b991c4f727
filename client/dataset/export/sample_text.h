// The JSON member of each sample in a shard: the state at an image, and all that happened from
// there to the next image (docs/training.md).
#pragma once

#include "client/dataset/export/split.h"
#include "common/store/episode.h"

#define SAMPLE_SCHEMA_VERSION 1

typedef struct SampleText {
    const Episode *episode;
    int32_t every;
    Bytes text;
    size_t shared_size; // the text begins with the keys that all samples of the episode share
    size_t next_event;
} SampleText;

// No action follows an episode's last frame, so an image there makes no sample.
int32_t sample_count(int32_t frame_count, int32_t every);

// Borrows the episode, which is valid and complete.
SampleText sample_text_start(const Episode *episode, Split split, int32_t every,
                             bool has_segmentation);

// The frames must come in order. The result lasts until the next call.
Span sample_text_at(SampleText *samples, int32_t sim_frame);
void sample_text_free(SampleText *samples);
