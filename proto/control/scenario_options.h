// The flags that choose a world: --scenario, --set and --create-scripts.
#pragma once

#include "common/base/files.h"
#include "common/config/options.h"
#include "proto/messages/params.h"

typedef struct ScenarioOptions {
    const char *scenario;
    const char *sets[PARAMS_MAX + 1];
    bool create_scripts;
    Option table[4];
} ScenarioOptions;

// Clears the options, and returns the table that fills them.
const Option *scenario_options_table(ScenarioOptions *options);

// The values of --scenario and --set are completed by running simtraced, which has the scenarios.
// That program gives its own function here.
void scenario_options_complete_with(ScenarioOptions *options,
                                    void (*complete)(int count, char *const *words));

// Whether --scenario names a Lua file or its folder, and not a scenario that a server offers.
bool scenario_is_path(const char *scenario);

// Finds the Lua file that such a path stands for, as an absolute path.
bool scenario_find_file(const char *scenario, Path *file, Error *error);

// The same for a name, which stands for a folder here if no scenario on offer has it. Returns false
// if there is no such folder.
bool scenario_find_folder_by_name(const char *name, Path *file);

// Sets the parameters, and the scenario if it is given by name.
bool scenario_options_apply(const ScenarioOptions *options, EpisodeSetup *setup, Error *error);

// For a command that reaches its server over the network, where only names can be asked for.
bool scenario_options_check_remote(const ScenarioOptions *options, Error *error);
