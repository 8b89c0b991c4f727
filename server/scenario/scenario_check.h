// Reads a scenario's changed files and builds one world from them, to learn whether they work
// before any episode depends on them. It touches nothing but the check, so it may run on any
// thread.
#pragma once

#include <jansson.h>

#include "server/core/param_rules.h"
#include "server/scenario/scenario_file_cache.h"

typedef struct ScenarioCheck {
    FileCache cache; // a copy
    char name[NAME_SIZE];
    char path[ASSET_PATH_SIZE];
    char params[SETTINGS_SIZE];

    ParamRules param_rules;
    char stored_params[SETTINGS_SIZE]; // `params` after those rules
    bool was_built;
    Error error;      // why not; otherwise the first fault in a script, if there is one
    int faults;       // scripts that failed to load or to begin
    json_t *warnings; // texts: those faults, and what the importer noticed
} ScenarioCheck;

void scenario_check_run(ScenarioCheck *check);
void scenario_check_free(ScenarioCheck *check);
