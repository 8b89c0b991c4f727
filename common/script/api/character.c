#include "common/script/api/character.h"

#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"
#include "common/script/api/world.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/scripts.h"
#include "common/sim/overlap.h"

#define ORDER_COST 30
#define POINT_COST 20
#define SWEEPS_PER_PLACING 20
#define WITHIN_MIN_CM 5.0
#define FLEE_DISTANCE_CM 1000.0

static const char *const STATUS_NAMES[] = {"idle", "moving", "arrived", "no_route"};

// Returns NULL for one that is gone, so that a script need not check before each call.
static CrowdAgent *agent_self(lua_State *lua)
{
    ScriptHost *host = host_of(lua);
    ActorId id = *(EntityId *)class_self(lua, &CHARACTER_CLASS);
    sandbox_charge(lua, ORDER_COST);
    return character_find(host->world, id) ? crowd_agent(&host->crowd, id) : NULL;
}

static NavTarget read_target(lua_State *lua, int index, const char *what)
{
    const EntityId *entity = class_test(lua, index, &ACTOR_CLASS);
    if (entity) {
        const Pawn *pawn = entity_pawn(host_of(lua)->world, *entity);
        return pawn ? (NavTarget){TARGET_PAWN, pawn->id} : (NavTarget){TARGET_ACTOR, *entity};
    }
    if (!class_test(lua, index, &VECTOR_CLASS))
        script_raise(lua, "%s must be an FVector, an actor or a pawn, not %s", what,
                     class_name_of(lua, index));
    return (NavTarget){TARGET_POINT, .point_cm = value_lengths(lua, index, what)};
}

// From a table of options that has this one key.
static double read_distance(lua_State *lua, int index, const char *function, const char *key,
                            double default_cm)
{
    if (lua_isnoneornil(lua, index))
        return default_cm;
    value_table(lua, index, "the options");
    const char *const names[] = {key, NULL};
    Keys keys = keys_read(lua, index, function, names);
    return keys_have(&keys, 0) ? value_number(KEY(&keys, 0), WITHIN_MIN_CM, SCENE_LENGTH_MAX_CM)
                               : default_cm;
}

static int give_order(lua_State *lua, MoveOrder order)
{
    CrowdAgent *agent = agent_self(lua);
    if (agent)
        crowd_order(&host_of(lua)->crowd, agent, order);
    return 0;
}

static int move_to(lua_State *lua)
{
    class_self(lua, &CHARACTER_CLASS);
    NavTarget target = read_target(lua, 2, "where to move");
    return give_order(lua, (MoveOrder){target, read_distance(lua, 3, "MoveTo", "Within", 0)});
}

static int flee_from(lua_State *lua)
{
    class_self(lua, &CHARACTER_CLASS);
    NavTarget target = read_target(lua, 2, "what to flee");
    double distance_cm = read_distance(lua, 3, "FleeFrom", "Distance", FLEE_DISTANCE_CM);
    return give_order(lua, (MoveOrder){target, distance_cm, .flees = true});
}

static int stop(lua_State *lua)
{
    return give_order(lua, (MoveOrder){0});
}

static int face(lua_State *lua)
{
    CrowdAgent *agent = agent_self(lua);
    NavTarget target =
        lua_isnoneornil(lua, 2) ? (NavTarget){0} : read_target(lua, 2, "what to face");
    if (agent)
        agent->facing = target;
    return 0;
}

static int get_move_status(lua_State *lua)
{
    const CrowdAgent *agent = agent_self(lua);
    lua_pushstring(lua, STATUS_NAMES[agent ? agent->status : MOVE_IDLE]);
    return 1;
}

double character_read_speed(lua_State *lua, int index, const char *what)
{
    return value_number(lua, index, what, 0, TOP_SPEED_CM_S);
}

void character_charge_for_placing(lua_State *lua, Vec3 location_cm)
{
    budget_charge(lua, WORK_SPAWNS,
                  SWEEPS_PER_PLACING * overlap_estimate_work(&host_of(lua)->world->scene,
                                                             location_cm, CAPSULE_HALF_HEIGHT_CM));
}

static int set_speed(lua_State *lua)
{
    CrowdAgent *agent = agent_self(lua);
    double speed_cm_s = character_read_speed(lua, 2, "the speed");
    if (agent)
        agent->speed_cm_s = speed_cm_s;
    return 0;
}

static int get_speed(lua_State *lua)
{
    const CrowdAgent *agent = agent_self(lua);
    lua_pushnumber(lua, agent ? agent->speed_cm_s : 0);
    return 1;
}

static int get_velocity(lua_State *lua)
{
    const Character *character =
        character_find(host_of(lua)->world, *(EntityId *)class_self(lua, &CHARACTER_CLASS));
    return vector_push(lua, character ? character->state.velocity_cm_s : (Vec3){0, 0, 0});
}

static const luaL_Reg METHODS[] = {
    {"MoveTo", move_to},
    {"FleeFrom", flee_from},
    {"Stop", stop},
    {"Face", face},
    {"GetMoveStatus", get_move_status},
    {"SetSpeed", set_speed},
    {"GetSpeed", get_speed},
    {"GetVelocity", get_velocity},
    {NULL},
};

const ScriptClass CHARACTER_CLASS = {"Character", &ACTOR_CLASS, METHODS,
                                     .slot_count = ENTITY_SLOT_COUNT};

static int push_path(lua_State *lua, const NavPath *corners)
{
    budget_charge(lua, WORK_PATHS, (int64_t)corners->count * POINT_COST);
    double length_cm = 0;
    lua_createtable(lua, (int)corners->count, 0);
    for (size_t i = 0; i < corners->count; i++) {
        length_cm += i > 0 ? vec3_distance(corners->items[i - 1], corners->items[i]) : 0;
        vector_push(lua, vec3_without_negative_zero(corners->items[i]));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_pushnumber(lua, length_cm);
    return 2;
}

int character_find_path(lua_State *lua)
{
    ScriptHost *host = host_of(lua);
    class_self(lua, &WORLD_CLASS);
    NavTarget from = read_target(lua, 2, "the start");
    MoveOrder to = {read_target(lua, 3, "the end")};
    to.within_cm = read_distance(lua, 4, "FindPath", "Within", 0);
    budget_charge(lua, WORK_PATHS, ORDER_COST);

    int64_t reserve = PATH_RESERVE_WORK - host->path_reserve_used, before = host->crowd.grid.work;
    int64_t work_max = before + reserve + sandbox_budget_left(host->sandbox);
    PathResult result = crowd_find_path(&host->crowd, host->world, from, to, work_max, &host->path);
    int64_t work = host->crowd.grid.work - before;
    host->path_reserve_used += MIN(work, reserve);
    budget_charge(lua, WORK_PATHS, MAX(work - reserve, 0));
    if (result == PATH_FOUND)
        return push_path(lua, &host->path);
    lua_pushnil(lua);
    return 1;
}

// A callback may give a new order, or spawn characters, so the agents are looked up by their index.
void characters_announce(ScriptHost *host)
{
    for (size_t i = 0; i < host->crowd.agents.count; i++) {
        CrowdAgent *agent = &host->crowd.agents.items[i];
        MoveStatus status = agent->status, announced = agent->announced_status;
        ActorId actor = agent->actor;
        agent->announced_status = status;
        if (status == announced || (status != MOVE_ARRIVED && status != MOVE_NO_ROUTE))
            continue;
        const char *callback = status == MOVE_ARRIVED ? "OnArrived" : "OnNoRoute";
        for (size_t s = 0; s < host->scripts.count; s++) {
            Script *script = host->scripts.items[s];
            if (script->owner == actor && script_push_callback(host, script, callback))
                script_call(host->lua, script, 0, 0);
        }
    }
}
