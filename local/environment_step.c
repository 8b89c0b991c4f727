#include "local/environment_step.h"

SimtraceProgress simtrace_environment_step(EnvironmentStep *step, const double *actions)
{
    SimtraceProgress progress = simtrace_batch_step_with_buttons(
        step->batch, actions, step->button_count, step->results, NULL, step->error);
    if (progress == SIMTRACE_DONE) {
        simtrace_batch_tasks(step->batch, step->tasks, step->observations, step->number_count);
        step->has_script_error =
            simtrace_batch_script_error(step->batch, &(SimtraceScriptError){0}) >= 0;
    }
    return progress;
}
