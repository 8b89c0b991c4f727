// What every training export is told: which episodes count, and how they are split.
#pragma once

#include "client/dataset/export/split.h"
#include "client/dataset/export/training_filter.h"

typedef struct TrainingOptions {
    SplitRule rule;
    int64_t split_seed;
    TrainingFilter filter;
    bool skip_invalid; // otherwise an invalid episode fails the export
    bool allow_empty;  // otherwise it fails if no episode is usable
} TrainingOptions;
