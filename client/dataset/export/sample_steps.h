// Divides an episode's wanted actions among the samples of a shard.
#pragma once

#include "client/dataset/export/training_filter.h"

typedef Array(int32_t) FrameNumbers;

// A sample has the image of `observed[i]`, and the actions from the next frame up to `outcomes[i]`.
typedef struct SampleSteps {
    FrameNumbers observed, outcomes;
} SampleSteps;

// With a frame skip, steps count from the first frame that the player saw. Otherwise they count
// from frame 0, as recorded images do. A step is short only at the episode's end, or where a branch
// takes over between two images.
SampleSteps sample_steps(const ActionSpans *spans, int32_t frame_count, int32_t every);
void sample_steps_free(SampleSteps *steps);

size_t sample_steps_count(const ActionSpans *spans, int32_t frame_count, int32_t every);
