// `require`. A module runs once in a world, with globals of its own, and all scripts share its
// value.
#pragma once

#include "common/script/runtime/runtime.h"

// Loads the module unless it is loaded and up to date. Returns NULL if that fails. Either way the
// `user`, which may be NULL, now depends on it and on all that it requires.
Script *module_obtain(lua_State *lua, File *file, Script *user, Error *error);

int module_require(lua_State *lua);

// "lib.vary", "lib/vary" and "lib/vary.lua" are the same file.
void module_path(const char *name, char *path, size_t size);
