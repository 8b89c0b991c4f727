#include "common/script/api/world.h"

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/character.h"
#include "common/script/api/delegates.h"
#include "common/script/api/rigid_body.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/params.h"

#define LISTED_ACTOR_COST 10

static World *world_self(lua_State *lua)
{
    class_self(lua, &WORLD_CLASS);
    return host_of(lua)->world;
}

int world_object_push(lua_State *lua)
{
    class_push_only(lua, &WORLD_CLASS);
    return 1;
}

bool world_object_has_delegate(lua_State *lua, WorldSlot delegate)
{
    world_object_push(lua);
    bool exists = lua_getiuservalue(lua, -1, (int)delegate) != LUA_TNIL;
    lua_pop(lua, 2);
    return exists;
}

void world_object_broadcast(lua_State *lua, WorldSlot delegate, int argument_count)
{
    world_object_push(lua);
    lua_getiuservalue(lua, -1, (int)delegate);
    lua_replace(lua, -2);
    lua_insert(lua, -1 - argument_count);
    multicast_broadcast(lua, argument_count);
}

static int find_actor(lua_State *lua)
{
    const Scene *scene = &world_self(lua)->scene;
    budget_charge(lua, WORK_LOOKUPS, (int64_t)scene->actors.count);
    ActorId id = scene_find(scene, value_text(lua, 2, "the name"));
    if (id != ACTOR_NONE && entity_is_in_play(host_of(lua)->world, id))
        return entity_push(lua, id);
    lua_pushnil(lua);
    return 1;
}

// For the list on top of the stack.
static void list_if_in_play(lua_State *lua, EntityId entity, lua_Integer *listed)
{
    if (entity_is_in_play(host_of(lua)->world, entity)) {
        entity_push(lua, entity);
        lua_rawseti(lua, -2, ++*listed);
    }
}

static int get_actors(lua_State *lua)
{
    const Scene *scene = &world_self(lua)->scene;
    budget_charge(lua, WORK_LOOKUPS, (int64_t)scene->actors.count * LISTED_ACTOR_COST);
    lua_newtable(lua);
    lua_Integer listed = 0;
    array_for_each (actor, &scene->actors)
        list_if_in_play(lua, actor->id, &listed);
    return 1;
}

static int get_pawns(lua_State *lua)
{
    const World *world = world_self(lua);
    budget_charge(lua, WORK_LOOKUPS, (int64_t)world->pawns.count * LISTED_ACTOR_COST);
    lua_newtable(lua);
    lua_Integer listed = 0;
    array_for_each (pawn, &world->pawns)
        list_if_in_play(lua, entity_of_pawn(pawn->id), &listed);
    return 1;
}

static int get_time(lua_State *lua)
{
    lua_pushnumber(lua, (double)(world_self(lua)->frame + 1) / FRAMES_PER_SECOND);
    return 1;
}

static int get_frame(lua_State *lua)
{
    lua_pushinteger(lua, world_self(lua)->frame);
    return 1;
}

static int get_seed(lua_State *lua)
{
    world_self(lua);
    lua_pushinteger(lua, host_of(lua)->seed);
    return 1;
}

static int get_params(lua_State *lua)
{
    world_self(lua);
    sandbox_charge(lua, (int64_t)host_of(lua)->params.count * LISTED_ACTOR_COST);
    // The scenario's file may ask before it has run to its end.
    if (host_of(lua)->is_building && host_of(lua)->declarations.count == 0)
        params_adopt_declarations(lua, host_of(lua)->scripts.items[0]);
    params_push(lua);
    return 1;
}

static int get_on_pawn_spawned(lua_State *lua)
{
    class_push_slot(lua, 1, WORLD_ON_PAWN_SPAWNED, multicast_push_new);
    return 1;
}

static int get_on_pawn_ended(lua_State *lua)
{
    class_push_slot(lua, 1, WORLD_ON_PAWN_ENDED, multicast_push_new);
    return 1;
}

static int get_on_shots(lua_State *lua)
{
    class_push_slot(lua, 1, WORLD_ON_SHOTS, multicast_push_new);
    return 1;
}

static const luaL_Reg METHODS[] = {
    {"SpawnBox", spawn_box},
    {"SpawnRamp", spawn_ramp},
    {"SpawnMesh", spawn_mesh},
    {"SpawnTrigger", spawn_trigger},
    {"SpawnTarget", spawn_target},
    {"AddStart", setting_add_start},
    {"SetGoal", setting_set_goal},
    {"SetSun", setting_set_sun},
    {"SetSky", setting_set_sky},
    {"SetTimeLimit", setting_set_time_limit},
    {"SetMatchSize", setting_set_match_size},
    {"SetEndRules", setting_set_end_rules},
    {"AddPawnScript", setting_add_pawn_script},
    {"FindActor", find_actor},
    {"GetActors", get_actors},
    {"GetPawns", get_pawns},
    {"Raycast", query_raycast},
    {"GetTime", get_time},
    {"GetFrame", get_frame},
    {"GetSeed", get_seed},
    {"GetParams", get_params},
    {NULL},
};

static const luaL_Reg ADDED_METHODS[] = {
    {"AddHinge", rigid_body_add_hinge},
    {"AddButton", setting_add_button},
    {"AddObservation", setting_add_observation},
    {"SpawnSphere", spawn_sphere},
    {"SpawnCapsule", spawn_capsule},
    {"SpawnCylinder", spawn_cylinder},
    {"SpawnLight", spawn_light},
    {"ShowShots", setting_show_shots},
    {"SetFog", setting_set_fog},
    {"SetDescription", setting_set_description},
    {"Sweep", query_sweep},
    {"SpawnCharacter", spawn_character},
    {"FindPath", character_find_path},
    {NULL},
};

static const luaL_Reg FIELDS[] = {
    {"Data", data_get},
    {"OnPawnSpawned", get_on_pawn_spawned},
    {"OnPawnEnded", get_on_pawn_ended},
    {"OnShots", get_on_shots},
    {NULL},
};

const ScriptClass WORLD_CLASS = {
    "World", NULL, METHODS, FIELDS, .slot_count = WORLD_SLOT_COUNT, .added_methods = ADDED_METHODS};
