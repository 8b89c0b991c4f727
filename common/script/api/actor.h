// Actors and pawns as Lua values. Each has one object, so they can be compared and used as keys.
#pragma once

#include "common/script/api/class.h"

// An actor's bytes are an EntityId. A component and a name hold their actor's object.
extern const ScriptClass ACTOR_CLASS, COMPONENT_CLASS, NAME_CLASS;

typedef enum EntitySlot {
    ENTITY_DATA = 1,
    ENTITY_ON_TRANSFORM_CHANGED,
    ENTITY_COMPONENT,
    ENTITY_LAST_STATE, // a copy of the Actor, once the scene no longer has it
    ENTITY_SLOT_COUNT = ENTITY_LAST_STATE,
} EntitySlot;

// entity.c

// An actor must be in the scene.
int entity_push(lua_State *lua, EntityId entity);
int entity_push_component(lua_State *lua, EntityId entity);
// The method GetRootComponent.
int entity_get_component(lua_State *lua);
// For the actor at `index`.
int entity_push_name_object(lua_State *lua, int index);
// Of the actor or name at `index`, as a string, which it returns.
const char *entity_push_name(lua_State *lua, int index);
// What the object at `index`, which is no pawn, stands for. It can be read even after its removal.
const Actor *entity_actor(lua_State *lua, int index);
// Call it before the actor leaves the scene. Its object then lasts only while scripts hold it.
void entity_release(lua_State *lua, const Actor *actor);
// For a method's first argument.
EntityId entity_self(lua_State *lua);

// A pawn's has its yaw alone, and a scale of 1. An actor must be in the scene.
Pose entity_pose(const World *world, EntityId entity);
// Broadcasts OnTransformChanged for each entity that the host has noticed moving.
void entities_announce_moves(lua_State *lua);

// actor.c

// Moves a method's first argument, and returns 0.
int entity_move_self(lua_State *lua, Pose pose, bool is_teleport);
// Raises a Lua error if the path at `index` is unfit, or the world has too many scripts.
File *entity_read_script(lua_State *lua, int index, const char *what);
// A field's function, for the table Data in an object's first slot.
int data_get(lua_State *lua);
