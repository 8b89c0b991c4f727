// All that an environment asks of its batch in a step, as one call, because each call from Python
// and each of its arguments is costly.
#pragma once

#include "client/lib/simtrace.h"

// The arguments of simtrace_batch_step_with_buttons and simtrace_batch_tasks.
typedef struct EnvironmentStep {
    SimtraceBatch *batch;
    SimtraceSlot *results;
    SimtraceSlotTask *tasks;
    float *observations;
    SimtraceError *error;
    int button_count, number_count;
    bool has_results;      // set once they are written, for the caller to clear
    bool has_script_error; // a result, as from simtrace_batch_script_error
} EnvironmentStep;

SIMTRACE_API SimtraceProgress simtrace_environment_step(EnvironmentStep *step,
                                                        const double *actions);

// Ctrl-C kept any results from the program, so the next ones also get their rewards and events.
SIMTRACE_API void simtrace_environment_return_results(EnvironmentStep *step);
