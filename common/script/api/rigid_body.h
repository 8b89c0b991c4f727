// The part of the Lua API that is about rigid bodies.
#pragma once

#include "common/script/api/arg_check.h"

#define MATTER_KEY_NAMES "Mass", "Friction", "Restitution", "Velocity"

// Reads the spawn keys above, the first of which is `keys`' first. If any is given, the actor must
// be spawned next. Returns what is left to charge once it has been.
int64_t rigid_body_prepare_spawn(const Keys *keys, Actor *actor);

// Actor's methods
int rigid_body_get_velocity(lua_State *lua);
int rigid_body_set_velocity(lua_State *lua);
int rigid_body_get_angular_velocity(lua_State *lua);
int rigid_body_set_angular_velocity(lua_State *lua);
int rigid_body_add_impulse(lua_State *lua);
int rigid_body_get_mass(lua_State *lua);

// World's
int rigid_body_add_hinge(lua_State *lua);

// Pawn's
int rigid_body_grab(lua_State *lua);
int rigid_body_release(lua_State *lua);
int rigid_body_get_held(lua_State *lua);
