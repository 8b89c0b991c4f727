// What every training export is told: which episodes count, and how they are split.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SPLIT_SEED_DEFAULT 20260731

typedef enum SplitRule {
    SPLIT_RULE_STABLE,
    SPLIT_RULE_RANK,
} SplitRule;

typedef struct TrainingOptions {
    SplitRule rule;
    int64_t split_seed;
    bool include_input_replay;
    bool skip_invalid; // otherwise an invalid episode fails the export
} TrainingOptions;
