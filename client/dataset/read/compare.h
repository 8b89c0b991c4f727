// How far a replay is from its original.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

// The most that a replay which is within target may stray.
#define TARGET_START_CM 0.1
#define TARGET_MEAN_CM 10.0
#define TARGET_P95_CM 25.0
#define TARGET_FINAL_CM 50.0

typedef struct Comparison {
    bool same_seed, same_course, same_frames, same_shots;
    bool is_child; // one names the other as its parent, or they are the same episode

    // The distance between the two positions, over the frames that both have.
    int32_t shared_frames;
    double start_cm, mean_cm, p95_cm, max_cm, final_cm;

    int32_t first_differing_frame; // in any input, state or shot; -1 if there is none
    const char *differing_column;

    bool within_target;
    bool exact; // the four above are the same, and the distance is 0 throughout
} Comparison;

// Both must have at least one frame.
Comparison compare_episodes(const Episode *original, const Episode *replay);

json_t *comparison_json(const Comparison *comparison, const Episode *original,
                        const Episode *replay);
