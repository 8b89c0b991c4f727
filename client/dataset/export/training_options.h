// What every training export is told: which episodes count, and how they are split.
#pragma once

#include "client/dataset/export/split.h"

typedef struct TrainingOptions {
    SplitRule rule;
    int64_t split_seed;
    bool include_input_replay;
    bool include_copied; // the frames that a branch has from its parent
    bool skip_invalid;   // otherwise an invalid episode fails the export
} TrainingOptions;
