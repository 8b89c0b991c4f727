// Preloads the files that a scenario's scripts name, so that no tick waits for a mesh that is first
// spawned in the middle of an episode. It finds names that are string literals, and the meshes and
// images whose names end in one.
#pragma once

#include "server/scenario/scenario_file_cache.h"

void asset_preload_read_named_files(FileCache *cache);
