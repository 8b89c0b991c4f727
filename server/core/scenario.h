// The worlds that a server can build: a Lua file that defines Build, and the files beside it.
#pragma once

#include "common/asset/request.h"
#include "common/model/rows.h"

typedef struct ParamRules ParamRules;

typedef struct Scenario {
    char name[NAME_SIZE];
    char path[ASSET_PATH_SIZE];
    AssetSupply supply;            // a world holds the assets that it is given
    bool is_from_folder;           // a user's, so nothing is known of how long it takes to build
    int64_t revision;              // rises when a file that its worlds are built from changes
    const ParamRules *param_rules; // for new worlds; NULL takes any parameters as they are
} Scenario;
