// The rules for the parameters of a scenario in a user's folder.
#pragma once

#include "server/core/param_rules.h"
#include "server/scenario/scenario_file_cache.h"

// If the scenario takes undeclared parameters, this reads into the file cache every script that its
// scripts or `params` name, in whole or by the start of its path, whether a world loads it or not.
ParamRules folder_params_read(FileCache *cache, const char *path, const char *params);
