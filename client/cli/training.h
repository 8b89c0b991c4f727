// What the commands that export for training share: their options, their steps and their summary.
#pragma once

#include "client/cli/command.h"
#include "client/dataset/export/export_plan.h"
#include "client/util/atomic_output.h"

typedef struct TrainingFlags {
    EpisodeFilter choice;
    TrainingOptions options;
    int rule;
    Option table[10];
} TrainingFlags;

// Sets the defaults, and returns the table that fills the flags.
const Option *training_table(TrainingFlags *flags);

typedef struct TrainingExport {
    const char *command; // "export transitions"
    const void *format;  // for `write`; may be NULL

    // Fills the roster and the output's draft. Returns dataset.json, or NULL if it fails.
    json_t *(*write)(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                     const void *format, const Output *output, Error *error);
    // Prints the lines that come before those of the splits.
    void (*print_totals)(const json_t *dataset, const char *out);
    const char *unit;       // "transition"
    const char *counts_key; // in the dataset's "split": the units in each
} TrainingExport;

// Exports the call's first argument into its second, and tells the user what came of it.
bool training_run(Command *call, const TrainingFlags *flags, const TrainingExport *export,
                  Error *error);

static inline json_int_t training_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
