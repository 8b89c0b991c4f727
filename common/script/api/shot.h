// A shot as scripts see it: a plain table.
#pragma once

#include "common/script/runtime/script_events.h"

// The pawn or the actor that it hit, or ENTITY_NONE.
EntityId shot_struck(const Shot *shot);
void shot_push(lua_State *lua, const Shot *shot);
// Raises a Lua error unless the table at `index` names a shot that has been fired.
EventOwner shot_read(lua_State *lua, int index);

// Gives all of this frame's shots to World.OnShots.
void shots_broadcast(lua_State *lua);
