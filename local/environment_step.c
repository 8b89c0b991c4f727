#include "local/environment_step.h"

#include "client/batch/batch.h"

SimtraceProgress simtrace_environment_step(EnvironmentStep *step, const double *actions)
{
    SimtraceProgress progress = simtrace_batch_step_with_buttons(
        step->batch, actions, step->button_count, step->results, NULL, step->error);
    if (progress == SIMTRACE_DONE) {
        simtrace_batch_tasks(step->batch, step->tasks, step->observations, step->number_count);
        step->has_results = true;
        step->has_script_error =
            simtrace_batch_script_error(step->batch, &(SimtraceScriptError){0}) >= 0;
    }
    return progress;
}

void simtrace_environment_return_results(EnvironmentStep *step)
{
    for (int n = 0; step->has_results && n < step->batch->options.slots; n++) {
        Slot *slot = &step->batch->slots[n];
        if (!slot->was_shown) // it has a new episode
            continue;
        slot->reward += step->results[n].reward;
        batch_return_events(slot, step->batch->seats[n]);
    }
    step->has_results = false;
}
