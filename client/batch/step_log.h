// The steps that a slot has played in its episode, from which its state can be made again. Copies
// share the steps that they have in common, so a copy costs the same at any frame.
#pragma once

#include <stdbool.h>

#include "common/base/array.h"
#include "common/model/action.h"

enum {
    STEP_JUMPS = 1,
    STEP_FIRES = 2,
    STEP_FOLLOWS_EXPERT_QUERY = 4
};

// A history holds these as they are in memory, little-endian.
typedef struct LoggedStep {
    float axes[ACTION_AXES];
    uint16_t buttons, flags;
} LoggedStep;

typedef Array(LoggedStep) LoggedSteps;
typedef struct StepBlock StepBlock;

// A zeroed one is empty.
typedef struct StepLog {
    StepBlock *shared;  // the earlier steps, or NULL
    LoggedSteps recent; // those since the last copy
} StepLog;

StepLog step_log_copy(StepLog *log);
void step_log_free(StepLog *log);
// Appends every step, from the first on.
void step_log_write(const StepLog *log, Bytes *out);
