// The objects that stand for an actor or a pawn, its component and its name. Declared in actor.h.
#include "common/script/api/actor.h"
#include "common/script/api/delegates.h"
#include "common/script/api/pawn.h"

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
        bool is_pawn = entity_pawn(host_of(lua)->world, entity);
        *(EntityId *)class_push_new(lua, is_pawn ? &PAWN_CLASS : &ACTOR_CLASS, sizeof entity) =
            entity;
        sandbox_set_order(lua, -1, (uint32_t)entity);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, entity + 1);
    }
    lua_replace(lua, -2);
    return 1;
}

// For the entity on top of the stack.
static int push_new_component(lua_State *lua)
{
    EntityId entity = *(EntityId *)class_check(lua, -1, &ACTOR_CLASS, "the owner");
    *(EntityId *)class_push_new(lua, &COMPONENT_CLASS, sizeof entity) = entity;
    return 1;
}

int entity_push_component(lua_State *lua, EntityId entity)
{
    entity_push(lua, entity);
    class_push_slot(lua, -1, ENTITY_COMPONENT, push_new_component);
    lua_replace(lua, -2);
    return 1;
}

const char *entity_push_name(lua_State *lua, EntityId entity)
{
    const World *world = host_of(lua)->world;
    const Pawn *pawn = entity_pawn(world, entity);
    return pawn ? lua_pushfstring(lua, "pawn_%d", (int)pawn->id)
                : lua_pushstring(lua, world->scene.actors.items[entity].name);
}

EntityId entity_self(lua_State *lua)
{
    return *(EntityId *)class_self(lua, &ACTOR_CLASS);
}

Pose entity_pose(const World *world, EntityId entity)
{
    const Pawn *pawn = entity_pawn(world, entity);
    if (!pawn)
        return world->scene.actors.items[entity].pose;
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
        entity_push(lua, entity);
        lua_getiuservalue(lua, -1, ENTITY_ON_TRANSFORM_CHANGED);
        lua_insert(lua, -2);
        multicast_broadcast(lua, 1);
    }
}

static int get_scene_id(lua_State *lua)
{
    lua_pushinteger(lua, *(EntityId *)class_self(lua, &COMPONENT_CLASS));
    return 1;
}

static int get_owner(lua_State *lua)
{
    return entity_push(lua, *(EntityId *)class_self(lua, &COMPONENT_CLASS));
}

static const luaL_Reg COMPONENT_METHODS[] = {
    {"GetSceneId", get_scene_id}, {"GetOwner", get_owner}, {NULL}};

const ScriptClass COMPONENT_CLASS = {"Component", .methods = COMPONENT_METHODS};

static int name_to_string(lua_State *lua)
{
    entity_push_name(lua, *(EntityId *)class_self(lua, &NAME_CLASS));
    return 1;
}

static int names_equal(lua_State *lua)
{
    const EntityId *a = class_test(lua, 1, &NAME_CLASS), *b = class_test(lua, 2, &NAME_CLASS);
    if (a && b) {
        entity_push_name(lua, *a);
        entity_push_name(lua, *b);
    }
    lua_pushboolean(lua, a && b && lua_rawequal(lua, -1, -2));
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

const ScriptClass NAME_CLASS = {"FName", .methods = NAME_METHODS, .metamethods = NAME_METAMETHODS};
