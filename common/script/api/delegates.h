// Delegates as Lua values. A listener runs on behalf of the script that added it: if it fails, that
// script stops, and when that script stops or is reloaded, the listener is gone.
#pragma once

#include "common/script/api/class.h"

extern const ScriptClass DELEGATE_CLASS, MULTICAST_CLASS;

int delegate_push_library(lua_State *lua);
int multicast_push_library(lua_State *lua);
int multicast_push_new(lua_State *lua);

// Broadcasts the delegate that lies below the arguments, or nothing if that is nil. Pops them all.
void multicast_broadcast(lua_State *lua, int argument_count);
