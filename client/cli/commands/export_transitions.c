#include "client/cli/training.h"
#include "client/dataset/export/transitions.h"
#include "common/base/log.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace export transitions",
    "SOURCE OUT",
    "Checks the episodes, and writes the training index into the folder OUT: a line for each pair\n"
    "of frames, with the state and images of the first and the action of the second.\n"
    "It replaces an earlier index there, and nothing else.",
    "simtrace export transitions runs index --where \"end_reason = 'goal'\"",
    2,
    2,
};

static void explain_unseen_images(const ExportPlan *plan)
{
    array_for_each (entry, &plan->used) {
        if ((*entry)->capture.every > 1 && (*entry)->spans.items[0].frame_skip > 1) {
            log_line(
                "sensor_policy.jsonl has only the stored images that a policy with a frame_skip "
                "saw. For all that it saw, use `simtrace export webdataset`, or first `simtrace "
                "recapture STORE --capture-every 1`");
            return;
        }
    }
}

static json_t *write_index(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                           const void *format, const Output *output, Error *error)
{
    (void)format;
    json_t *dataset = transitions_export_with_plan(plan, source, options, output, error);
    explain_unseen_images(plan);
    return dataset;
}

static void print_totals(const json_t *dataset, const char *out)
{
    json_int_t all = training_count(dataset, "transition_count");
    printf("Wrote %lld transition%s to %s, %lld with images\n", all, text_plural(all), out,
           training_count(dataset, "sensor_policy_sample_count"));
}

bool cli_export_transitions(Command *call, Error *error)
{
    TrainingFlags flags;
    TrainingExport export = {
        .command = "export transitions",
        .write = write_index,
        .print_totals = print_totals,
        .unit = "transition",
        .counts_key = "transition_counts",
    };
    return command_parse(call, &USAGE, OPTION_TABLES(training_table(&flags)), error) &&
           training_run(call, &flags, &export, error);
}
