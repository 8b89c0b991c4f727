#include "common/script/api/shot.h"

#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"
#include "common/script/api/pawn.h"
#include "common/script/api/world.h"

EntityId shot_struck(const Shot *shot)
{
    return shot->victim != PAWN_NONE ? entity_of_pawn(shot->victim) : shot->hit.actor;
}

static void set_entity(lua_State *lua, const char *key, EntityId entity)
{
    entity_push(lua, entity);
    lua_setfield(lua, -2, key);
}

void shot_push(lua_State *lua, const Shot *shot)
{
    lua_createtable(lua, 0, 7);
    set_entity(lua, "Shooter", entity_of_pawn(shot->shooter->id));
    lua_pushinteger(lua, shot->shot_id);
    lua_setfield(lua, -2, "Id");
    lua_pushinteger(lua, host_of(lua)->world->frame - 1 - shot->shooter->rewind_frames);
    lua_setfield(lua, -2, "SeenFrame");
    if (shot_struck(shot) == ENTITY_NONE)
        return;
    set_entity(lua, "Actor", shot_struck(shot));
    if (shot->victim != PAWN_NONE)
        set_entity(lua, "Victim", shot_struck(shot));
    vector_push(lua, shot->hit.point_cm);
    lua_setfield(lua, -2, "Point");
    lua_pushnumber(lua, shot->hit.distance_cm);
    lua_setfield(lua, -2, "Distance");
}

EventOwner shot_read(lua_State *lua, int index)
{
    lua_getfield(lua, index, "Shooter");
    const Pawn *shooter = pawn_read(lua, lua_gettop(lua), "the shot's Shooter");
    lua_getfield(lua, index, "Id");
    int32_t id = value_integer(lua, lua_gettop(lua), "the shot's Id", 0, INT32_MAX);
    if (id >= shooter->shots_fired)
        script_raise(lua, PAWN_NAME_FORMAT " has fired no shot %d", (int)shooter->id, (int)id);
    bool has_victim = lua_getfield(lua, index, "Victim") != LUA_TNIL;
    PawnId victim =
        has_victim ? pawn_read(lua, lua_gettop(lua), "the shot's Victim")->id : PAWN_NONE;
    lua_pop(lua, 3);
    return (EventOwner){shooter->id, id, victim};
}

void shots_broadcast(lua_State *lua)
{
    const World *world = host_of(lua)->world;
    if (!world_object_has_delegate(lua, WORLD_ON_SHOTS))
        return;
    lua_createtable(lua, (int)world->shots.count, 0);
    for (size_t i = 0; i < world->shots.count; i++) {
        shot_push(lua, &world->shots.items[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    world_object_broadcast(lua, WORLD_ON_SHOTS, 1);
}
