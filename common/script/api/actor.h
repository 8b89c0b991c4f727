// Actors and pawns as Lua values. Each has one object, so they can be compared and used as keys.
#pragma once

#include "common/script/api/class.h"

// The bytes of each are an EntityId.
extern const ScriptClass ACTOR_CLASS, COMPONENT_CLASS, NAME_CLASS;

typedef enum EntitySlot {
    ENTITY_DATA = 1,
    ENTITY_ON_TRANSFORM_CHANGED,
    ENTITY_COMPONENT,
    ENTITY_SLOT_COUNT = ENTITY_COMPONENT,
} EntitySlot;

// entity.c

int entity_push(lua_State *lua, EntityId entity);
int entity_push_component(lua_State *lua, EntityId entity);
// As a string, which it returns.
const char *entity_push_name(lua_State *lua, EntityId entity);
// For a method's first argument.
EntityId entity_self(lua_State *lua);

// A pawn's has its yaw alone, and a scale of 1.
Pose entity_pose(const World *world, EntityId entity);
// Broadcasts OnTransformChanged for each entity that the host has noticed moving.
void entities_announce_moves(lua_State *lua);

// actor.c

// Raises a Lua error if the path at `index` is unfit, or the world has too many scripts.
File *entity_read_script(lua_State *lua, int index, const char *what);
// A field's function, for the table Data in an object's first slot.
int data_get(lua_State *lua);
