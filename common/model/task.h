// All that a script has said about one pawn's task, with the world frame at which each part last
// changed, or -1.
#pragma once

#include "common/model/objective.h"
#include "common/model/observations.h"

typedef struct PawnTask {
    uint64_t hash; // of each change to `values` so far, or 0
    int32_t objective_frame, instruction_frame;
    int32_t observation_frames[OBSERVATIONS_MAX];
    Objective objective;
    TaskValues values;
} PawnTask;
