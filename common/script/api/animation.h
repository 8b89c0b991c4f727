// An actor's methods for the clips of its mesh.
#pragma once

#include "common/script/api/class.h"

int animation_play_method(lua_State *lua);
int animation_stop_method(lua_State *lua);
// The clip that it plays, or nil.
int animation_get_method(lua_State *lua);
// Every clip, with its length.
int animation_list_method(lua_State *lua);
