// The one command-line parser. A table of options gives both the parsing and the help text.
#pragma once

#include <stdio.h>

#include "common/base/array.h"
#include "common/base/error.h"

// Takes its value as `--name value` or `--name=value`. Exactly one destination is set, and keeps
// its contents if the option is not given.
typedef struct Option {
    const char *name;       // with the dashes; NULL ends a table
    const char *value_name; // for the help text; NULL for a flag
    const char *help;

    bool *flag;
    const char **text;
    int64_t *integer; // within min..max
    double *number;   // within min..max
    int *choice;      // an index into `choices`, which is NULL-terminated
    int64_t min, max;
    const char *const *choices;
    const char **texts; // one for each time that it is given, up to `max`, and then NULL
} Option;

typedef struct Usage {
    const char *command;   // "simtrace show"
    const char *arguments; // "STORE EPISODE"
    const char *summary;
    const char *example;
    size_t arguments_min, arguments_max;
} Usage;

// What is left once the options are taken out. Release with array_free.
typedef Array(const char *) Arguments;

// Parses argv[1] onward against a NULL-terminated list of tables. For --help or --version it prints
// that and returns false with ERROR_NONE, so that the caller can exit with `error->kind` either
// way.
bool options_parse(const Usage *usage, const Option *const *tables, int argc, char **argv,
                   Arguments *arguments, Error *error);
