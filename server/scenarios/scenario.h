// The worlds that a server can build: a Lua file that defines Build, and the files beside it.
#pragma once

#include "common/asset/request.h"
#include "common/model/rows.h"

#define SCENARIO_DEFAULT "range"

typedef struct ParamRules ParamRules;

typedef struct Scenario {
    char name[NAME_SIZE];
    char path[ASSET_PATH_SIZE];
    AssetSupply supply;            // a world holds the assets that it is given
    bool is_from_folder;           // a user's, so nothing is known of how long it takes to build
    int64_t revision;              // rises when a file that its worlds are built from changes
    const ParamRules *param_rules; // for new worlds; NULL takes any parameters as they are
} Scenario;

// Each Lua file in this folder is a scenario, and is built into the program. Returns NULL past the
// last.
const Scenario *scenario_shipped_at(size_t index);

// The path of each shipped file, scenarios' helpers included. Returns NULL past the last.
const char *scenario_shipped_file_at(size_t index);

// Returns NULL if none has the name.
const Scenario *scenario_shipped(const char *name);
