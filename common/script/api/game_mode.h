// The `GameMode` object: how scripts end episodes, reward pawns and record events.
#pragma once

#include "common/script/api/class.h"

extern const ScriptClass GAME_MODE_CLASS;

// Raises a Lua error that names `what` unless the value is "goal", "fell" or "timeout".
EndReason end_reason_read(lua_State *lua, int index, const char *what);
