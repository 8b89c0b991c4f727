// The `GameMode` object: how scripts end episodes, reward pawns and record events.
#pragma once

#include "common/script/api/class.h"

extern const ScriptClass GAME_MODE_CLASS;

// Reads a reason, and from the next index its options, which may be nil. Raises a Lua error that
// names `what` unless a script may end an episode so.
Ending ending_read(lua_State *lua, int index, const char *what);
