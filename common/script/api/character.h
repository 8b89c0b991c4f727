// What a character offers beyond an actor, and World:FindPath.
#pragma once

#include "common/script/api/class.h"

// FindPath draws on this reserve before it is charged to the script, so that one long search does
// not stop that script.
#define PATH_RESERVE_WORK 6000000
#define PATH_RESERVE_WORK_PER_FRAME 50000

extern const ScriptClass CHARACTER_CLASS;

double character_read_speed(lua_State *lua, int index, const char *what);
// For finding it a free place near there.
void character_charge_for_placing(lua_State *lua, Vec3 location_cm);
int character_find_path(lua_State *lua);

// Calls OnArrived and OnNoRoute for the characters whose status has changed.
void characters_announce(ScriptHost *host);
