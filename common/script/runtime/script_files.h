// A host's file cache. Each file is requested once, and a failure is cached too.
#pragma once

#include "common/script/runtime/runtime.h"

#define HOST_FILES_MAX 1024

// Returns NULL if the host has not asked for it.
File *files_find(const ScriptHost *host, const AssetRequest *request);
File *files_open(ScriptHost *host, const AssetRequest *request);
void files_free(ScriptHost *host);

// For a path as a script wrote it. Raises a Lua error that names `what` if the path is unfit.
File *files_open_path(lua_State *lua, AssetKind kind, const char *path, int32_t mesh_options,
                      const char *what);

bool files_contain(const Files *files, const File *file);
// Unless it is there already.
void files_add(Files *files, File *file);
