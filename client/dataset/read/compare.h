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

    int64_t original_frames, replay_frames;

    // The distance between the two positions, over the frames that both have.
    int32_t shared_frames;
    double start_cm, mean_cm, p95_cm, max_cm, final_cm;

    int32_t first_differing_frame; // in any input, state or shot; -1 if there is none
    const char *differing_column;

    // The first difference in how a frame was recorded, which a replay may have and a copy may not.
    const char *differing_detail; // NULL if there is none
    int32_t differing_detail_frame;

    bool within_target;
    bool exact; // the four above are the same, and the distance is 0 throughout
} Comparison;

// Fails if rows cannot be read. They need not be valid.
bool compare_episodes(const Episode *original, const Episode *replay, Comparison *comparison,
                      Error *error);

json_t *comparison_json(const Comparison *comparison, const Episode *original,
                        const Episode *replay);
