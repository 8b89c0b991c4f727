// Checks the parameters with which a new world is asked for, against what its scenario declares or
// else against what its scripts use. A stored episode's or study's are never checked again.
#pragma once

#include "common/script/runtime/declarations.h"
#include "server/core/param_uses.h"
#include "server/core/scenario.h"

struct ParamRules {
    Error failure; // unless ERROR_NONE, the scenario does not load or its declaration is wrong
    ParamDeclarations declared;
    // It declares none, or its `Params` may be a table of its own, since it reads that itself.
    bool takes_undeclared;
    ParamUses uses; // add the scenario's other scripts, if it takes undeclared ones
};

// Runs the scenario's file but not its Build. The file sees `params`, if it asks for them.
ParamRules param_rules_read(const Scenario *scenario, const char *params);
void param_rules_free(ParamRules *rules);

// Rewrites `params` as an episode stores them: with every declared parameter, and each value in the
// one way that compares equal. An error about one of them is fit for params_error_is_about.
bool param_rules_apply(const ParamRules *rules, const char *scenario_name,
                       char params[SETTINGS_SIZE], Error *error);

// A value as it is stored. Returns NULL if the declaration does not allow the text.
json_t *param_value(const ParamDeclaration *declaration, const char *text);
