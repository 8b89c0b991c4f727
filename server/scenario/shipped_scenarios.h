// The scenarios in server/scenarios, which are compiled into the program.
#pragma once

#include "server/core/scenario.h"

#define SCENARIO_DEFAULT "range"

// Each Lua file at the top of that folder is one. Returns NULL past the
// last.
const Scenario *scenario_shipped_at(size_t index);

// The path of each shipped file, scenarios' helpers included. Returns NULL past the last.
const char *scenario_shipped_file_at(size_t index);

// Returns NULL if no shipped file has the path.
const char *scenario_shipped_text(const char *path);

// Returns NULL if none has the name.
const Scenario *scenario_shipped(const char *name);
