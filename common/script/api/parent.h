// The spawn key Parent, and an actor's SetParent and GetParent.
#pragma once

#include "common/script/api/class.h"

// Raises a Lua error unless the value can be the child's parent. The child is ACTOR_NONE if it is
// yet to be spawned.
Parent parent_read(lua_State *lua, int index, const char *what, ActorId child);

// attachment_follow, at the script's cost. Takes any id.
void parent_follow(lua_State *lua, ActorId child);

// For an actor that is about to move, and to take its descendants along.
void parent_charge_for_children(lua_State *lua, ActorId parent);

int parent_set(lua_State *lua);
int parent_get(lua_State *lua);
