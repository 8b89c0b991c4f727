// A service's options, read from a file as well as from the command line. The same tables describe
// both, so each flag is a key: `--max-seats 64` is `max-seats = 64`, and `--no-capture` is
// `no-capture = yes`. The key `store` stands for the first argument.
#pragma once

#include "common/config/config_parser.h"
#include "common/config/options.h"

// It owns the texts that the options are given, so it must outlive them.
typedef struct ConfigFile {
    const char *path;   // NULL without --config
    ConfigParser lines; // those that took effect
} ConfigFile;

// As options_parse, with --config FILE. A flag replaces all of the file's lines for its key, and a
// relative path in the file starts from the file's folder. Free a zeroed `config` in any case.
bool config_file_parse(ConfigFile *config, const Usage *usage, const Option *const *tables,
                       int argc, char **argv, Arguments *arguments, Error *error);
void config_file_free(ConfigFile *config);

// Whether the option, such as "--size", has its value from the file.
bool config_file_sets(const ConfigFile *config, const char *option);

// If it has, puts the file and the line before the error's message. It is false.
bool config_file_add_location(const ConfigFile *config, const char *option, Error *error);
