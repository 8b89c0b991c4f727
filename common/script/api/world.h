// The `World` object.
#pragma once

#include "common/script/api/class.h"

extern const ScriptClass WORLD_CLASS;

// The first slot holds its table Data.
typedef enum WorldSlot {
    WORLD_ON_PAWN_SPAWNED = 2,
    WORLD_ON_PAWN_ENDED,
    WORLD_ON_SHOTS,
    WORLD_SLOT_COUNT = WORLD_ON_SHOTS,
} WorldSlot;

int world_object_push(lua_State *lua);
// Whether a script has ever asked for that delegate.
bool world_object_has_delegate(lua_State *lua, WorldSlot delegate);
// Broadcasts one of its delegates, and pops the arguments.
void world_object_broadcast(lua_State *lua, WorldSlot delegate, int argument_count);

// Its methods in spawn.c
int spawn_box(lua_State *lua);
int spawn_ramp(lua_State *lua);
int spawn_sphere(lua_State *lua);
int spawn_capsule(lua_State *lua);
int spawn_cylinder(lua_State *lua);
int spawn_mesh(lua_State *lua);
int spawn_character(lua_State *lua);
int spawn_trigger(lua_State *lua);
int spawn_target(lua_State *lua);
int spawn_light(lua_State *lua);

// Its methods in queries.c
int query_raycast(lua_State *lua);
int query_sweep(lua_State *lua);

// Its methods in world_settings.c, which only Build may call
int setting_add_start(lua_State *lua);
int setting_set_goal(lua_State *lua);
int setting_set_sun(lua_State *lua);
int setting_set_sky(lua_State *lua);
int setting_set_fog(lua_State *lua);
int setting_show_shots(lua_State *lua);
int setting_set_description(lua_State *lua);
int setting_set_time_limit(lua_State *lua);
int setting_set_match_size(lua_State *lua);
int setting_set_end_rules(lua_State *lua);
int setting_add_button(lua_State *lua);
int setting_add_observation(lua_State *lua);
int setting_add_pawn_script(lua_State *lua);
