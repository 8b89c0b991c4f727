// One run of one command: its arguments, its --json output and its exit status.
#pragma once

#include <jansson.h>

#include "common/config/config_file.h"

#define OPTION_TABLES_MAX 8

typedef struct Command {
    int argc;
    char **argv; // the command's name comes first
    Arguments arguments;
    bool takes_config; // set it before command_parse, for --config
    ConfigFile config;
    bool json;
    bool has_printed; // its one JSON document, or the start of it
} Command;

// Parses the call against a NULL-terminated list of tables, and --json.
bool command_parse(Command *call, const Usage *usage, const Option *const *tables, Error *error);

#define OPTION_TABLES(...) ((const Option *const[]){__VA_ARGS__, NULL})
#define NO_OPTIONS ((const Option *const[]){NULL})

// Takes over the document, and prints it if --json was given. Returns whether it was.
bool command_print_json(Command *call, json_t *document);

// Runs a command, whose name is argv[0], and reports its failure. Returns the exit status.
int command_main(int argc, char **argv, bool (*run)(Command *call, Error *error));
