// The rules for the parameters of a scenario in a user's folder.
#pragma once

#include "server/daemon/cupboard.h"
#include "server/scenarios/param_rules.h"

// If the scenario takes undeclared parameters, this reads into the cupboard every script that its
// scripts or `params` name, in whole or by the start of its path, whether a world loads it or not.
ParamRules folder_params_read(Cupboard *cupboard, const char *path, const char *params);
