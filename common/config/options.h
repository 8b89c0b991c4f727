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

    // Prints candidates for its value, as completion.h does. The last two words are its name and
    // what has been typed.
    void (*complete)(int count, char *const *words);

    // For a configuration file (config_file.h).
    bool is_for_one_run;                            // so the file cannot set it
    bool (*is_path)(const char *value);             // which then starts from the file's folder
    bool (*check)(const char *value, Error *error); // finds a mistake while its line is known
} Option;

static inline bool option_is_always_path(const char *value)
{
    (void)value;
    return true;
}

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

// Two of its steps. The first borrows the value, and is not for a flag.
bool option_set(const Option *option, const char *value, Error *error);
bool options_check_count(const Usage *usage, const Arguments *arguments, Error *error);

// --log-format and --log-level, which take effect as they are parsed.
extern const Option LOG_OPTIONS[];
