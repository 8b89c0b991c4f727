// Makes error messages read "file:line: cause".
#pragma once

#include "common/script/sandbox/sandbox.h"

// Unless the message names a place already, it gets the line that `lua` is running, if any.
void error_with_location(lua_State *lua, const char *message, Error *error);
// For a message about that file. Lua shortens a long path, which this undoes.
void error_with_file_location(const char *path, int line, const char *message, Error *error);
