// The JSON member of each sample in a shard: the state at an image, and all that happened from
// there to the next image (docs/training.md).
#pragma once

#include "client/dataset/export/split.h"
#include "common/store/episode.h"

#define SAMPLE_SCHEMA_VERSION 1

typedef struct SampleText {
    const Episode *episode;
    Bytes text;
    size_t shared_size; // the text begins with the keys that all samples of the episode share
    size_t next_event;
} SampleText;

// Borrows the episode, which is valid and complete.
SampleText sample_text_start(const Episode *episode, Split split, bool has_segmentation);

// Samples must come in order. The first frame may be SCENE_PLAYBACK_START. The result lasts until
// the next call.
Span sample_text_at(SampleText *samples, int32_t observed_frame, int32_t outcome_frame);
void sample_text_free(SampleText *samples);
