// The objects that stand for an actor or a pawn, its component and its name. Declared in actor.h.
#include <assert.h>

#include "common/script/api/actor.h"
#include "common/script/api/character.h"
#include "common/script/api/delegates.h"
#include "common/script/api/pawn.h"

// Where a component or a name holds its actor's object.
#define OWNER_SLOT 1

// Its address is the registry's key for the table of objects.
static const char OBJECTS_KEY = 0;

static void push_objects(lua_State *lua)
{
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &OBJECTS_KEY) != LUA_TNIL)
        return;
    lua_pop(lua, 1);
    lua_createtable(lua, 32, 0);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &OBJECTS_KEY);
}

int entity_push(lua_State *lua, EntityId entity)
{
    push_objects(lua);
    if (lua_rawgeti(lua, -1, entity + 1) == LUA_TNIL) {
        lua_pop(lua, 1);
        const World *world = host_of(lua)->world;
        bool is_pawn = entity_pawn(world, entity);
        assert(is_pawn || scene_actor(&world->scene, entity));
        const ScriptClass *class = is_pawn                         ? &PAWN_CLASS
                                   : character_find(world, entity) ? &CHARACTER_CLASS
                                                                   : &ACTOR_CLASS;
        *(EntityId *)class_push_new(lua, class, sizeof entity) = entity;
        sandbox_set_order(lua, -1, (uint32_t)entity);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, entity + 1);
    }
    lua_replace(lua, -2);
    return 1;
}

void entity_release(lua_State *lua, const Actor *actor)
{
    push_objects(lua);
    if (lua_rawgeti(lua, -1, actor->id + 1) != LUA_TNIL) {
        *(Actor *)lua_newuserdatauv(lua, sizeof *actor, 0) = *actor;
        lua_setiuservalue(lua, -2, ENTITY_LAST_STATE);
        lua_pushnil(lua);
        lua_rawseti(lua, -3, actor->id + 1);
    }
    lua_pop(lua, 2);
}

const Actor *entity_actor(lua_State *lua, int index)
{
    EntityId entity = *(EntityId *)class_test(lua, index, &ACTOR_CLASS);
    const Actor *actor = scene_actor(&host_of(lua)->world->scene, entity);
    if (actor)
        return actor;
    lua_getiuservalue(lua, index, ENTITY_LAST_STATE);
    actor = lua_touserdata(lua, -1);
    lua_pop(lua, 1);
    return actor;
}

static int push_part(lua_State *lua, int owner, const ScriptClass *class)
{
    owner = lua_absindex(lua, owner);
    class_push_new(lua, class, 0);
    lua_pushvalue(lua, owner);
    lua_setiuservalue(lua, -2, OWNER_SLOT);
    return 1;
}

// For the entity on top of the stack.
static int push_new_component(lua_State *lua)
{
    return push_part(lua, -1, &COMPONENT_CLASS);
}

int entity_get_component(lua_State *lua)
{
    entity_self(lua);
    lua_settop(lua, 1);
    class_push_slot(lua, 1, ENTITY_COMPONENT, push_new_component);
    return 1;
}

int entity_push_component(lua_State *lua, EntityId entity)
{
    entity_push(lua, entity);
    class_push_slot(lua, -1, ENTITY_COMPONENT, push_new_component);
    lua_replace(lua, -2);
    return 1;
}

int entity_push_name_object(lua_State *lua, int index)
{
    return push_part(lua, index, &NAME_CLASS);
}

const char *entity_push_name(lua_State *lua, int index)
{
    if (class_test(lua, index, &NAME_CLASS))
        lua_getiuservalue(lua, index, OWNER_SLOT);
    else
        lua_pushvalue(lua, index);
    const Pawn *pawn =
        entity_pawn(host_of(lua)->world, *(EntityId *)class_test(lua, -1, &ACTOR_CLASS));
    const char *name = pawn ? lua_pushfstring(lua, PAWN_NAME_FORMAT, (int)pawn->id)
                            : lua_pushstring(lua, entity_actor(lua, -1)->name);
    lua_replace(lua, -2);
    return name;
}

EntityId entity_self(lua_State *lua)
{
    return *(EntityId *)class_self(lua, &ACTOR_CLASS);
}

Pose entity_pose(const World *world, EntityId entity)
{
    const Pawn *pawn = entity_pawn(world, entity);
    if (!pawn)
        return scene_actor(&world->scene, entity)->pose;
    Pose pose = pose_at(pawn->state.position_cm);
    pose.rotation = quat_from_euler_deg(0, 0, wrap_180_deg(pawn->state.yaw_deg));
    return pose;
}

void entities_announce_moves(lua_State *lua)
{
    // Each is taken off first, because its listeners may move things and come back here.
    Entities *moved = &host_of(lua)->moved;
    while (moved->count > 0) {
        EntityId entity = moved->items[0];
        memmove(moved->items, moved->items + 1, --moved->count * sizeof entity);
        const World *world = host_of(lua)->world;
        if (!entity_pawn(world, entity) && !scene_actor(&world->scene, entity))
            continue;
        entity_push(lua, entity);
        lua_getiuservalue(lua, -1, ENTITY_ON_TRANSFORM_CHANGED);
        lua_insert(lua, -2);
        multicast_broadcast(lua, 1);
    }
}

static int get_owner(lua_State *lua)
{
    class_self(lua, &COMPONENT_CLASS);
    lua_getiuservalue(lua, 1, OWNER_SLOT);
    return 1;
}

static int get_scene_id(lua_State *lua)
{
    get_owner(lua);
    const World *world = host_of(lua)->world;
    EntityId entity = *(EntityId *)class_test(lua, -1, &ACTOR_CLASS);
    const Pawn *pawn = entity_pawn(world, entity);
    bool are_ids_small = !rule_destroyed_actors_are_removed(world->sim_version);
    lua_pushinteger(lua, pawn && are_ids_small ? SCENE_ACTORS_MAX + pawn->id : entity);
    return 1;
}

static const luaL_Reg COMPONENT_METHODS[] = {
    {"GetSceneId", get_scene_id}, {"GetOwner", get_owner}, {NULL}};

const ScriptClass COMPONENT_CLASS = {"Component", .methods = COMPONENT_METHODS, .slot_count = 1};

static int name_to_string(lua_State *lua)
{
    class_self(lua, &NAME_CLASS);
    entity_push_name(lua, 1);
    return 1;
}

static int names_equal(lua_State *lua)
{
    bool are_names = class_test(lua, 1, &NAME_CLASS) && class_test(lua, 2, &NAME_CLASS);
    if (are_names) {
        entity_push_name(lua, 1);
        entity_push_name(lua, 2);
    }
    lua_pushboolean(lua, are_names && lua_rawequal(lua, -1, -2));
    return 1;
}

static int join_name(lua_State *lua)
{
    sandbox_to_text(lua, 1, NULL);
    sandbox_to_text(lua, 2, NULL);
    lua_concat(lua, 2);
    return 1;
}

static const luaL_Reg NAME_METHODS[] = {{"ToString", name_to_string}, {NULL}};
static const luaL_Reg NAME_METAMETHODS[] = {
    {"__tostring", name_to_string}, {"__eq", names_equal}, {"__concat", join_name}, {NULL}};

const ScriptClass NAME_CLASS = {"FName", .methods = NAME_METHODS, .metamethods = NAME_METAMETHODS,
                                .slot_count = 1};
