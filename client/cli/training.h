// What the commands that export for training share: their options, and what they tell the user.
#pragma once

#include "client/cli/call.h"
#include "client/dataset/export/roster.h"

typedef struct TrainingFlags {
    Choice choice;
    TrainingOptions options;
    int rule;
    Option table[6];
} TrainingFlags;

// Sets the defaults, and returns the table that fills the flags.
const Option *training_table(TrainingFlags *flags);

// Once the call is parsed.
TrainingOptions training_options(const TrainingFlags *flags);

// Names the episodes that were left out for a fault, on standard error.
void training_log_faults(const Roster *roster);

// Takes over the summary, adds what was left out, and prints it if --json was given. Returns
// whether it was.
bool training_print_json(Call *call, const Roster *roster, json_t *summary);

// Prints a line for each split, and one for what was left out. `counts` is an object from each
// split to its number of `unit`s.
void training_print_splits(const Roster *roster, const json_t *counts, const char *unit);
