// What `simtraced --describe` prints for `simtrace scenario list` and `scenario show`, and the same
// facts for a shell's completion.
#pragma once

#include <jansson.h>

#include "common/base/error.h"

// An array of them, as below.
json_t *describe_shipped_scenarios(void);

// {"name", "declares_parameters", "parameters": {NAME: {"type", "default", "min", "max", "help"}},
// "buttons": [{"name", "key", "help"}], "build_error"}. One of the last two is null.
// `scenario` is as --scenario takes it. One that declares none lists those that its scripts read.
json_t *describe_scenario(const char *scenario, Error *error);

// {PATH: TEXT} for a shipped scenario, which is first, and for each shipped file that it uses.
json_t *describe_source(const char *name, Error *error);

// The `complete` of the options --scenario and --set.
void describe_complete(int count, char *const *words);
