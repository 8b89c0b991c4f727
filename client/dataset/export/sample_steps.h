// Divides an episode's wanted actions among the samples of a shard.
#pragma once

#include "client/dataset/export/export_plan.h"

typedef Array(int32_t) FrameNumbers;

// Gives an episode's steps a batch at a time. With a frame skip, steps count from the first frame
// that the player saw. Otherwise they count from frame 0, as recorded images do. A step is short
// only at the episode's end, or where a branch takes over between two images.
typedef struct SampleSteps {
    const PlanEntry *entry;
    int32_t every;
    size_t span; // the one that the next step is in
    int32_t next_observed;

    // A sample has the image of `observed[i]`, and the actions from the next frame up to
    // `outcomes[i]`.
    FrameNumbers observed, outcomes;
} SampleSteps;

SampleSteps sample_steps_start(const PlanEntry *entry, int32_t every);
// Returns false if there are no more.
bool sample_steps_next_batch(SampleSteps *steps);
void sample_steps_free(SampleSteps *steps);

size_t sample_steps_count(const PlanEntry *entry, int32_t every);
