#include "common/script/api/light.h"

#include "common/script/api/actor.h"
#include "common/script/api/geometry.h"
#include "common/script/api/parent.h"
#include "common/script/api/style.h"

#define LIGHT_COST 100
#define DEFAULT_RADIUS_CM 1000.0
#define DEFAULT_ANGLE_DEG 60.0

static const char *const KEY_NAMES[] = {LIGHT_KEY_NAMES, NULL};

Actor light_default(Vec3 location_cm)
{
    // With no size and no flags, it is not drawn and meets nothing.
    Actor actor = {.mesh = &MESH_BOX,
                   .material = {{255, 255, 255}},
                   .light = {.intensity = 1, .radius_cm = DEFAULT_RADIUS_CM},
                   .intensity_when_on = 1};
    actor_set_pose(&actor, pose_at(location_cm));
    return actor;
}

void light_apply(const Keys *keys, Actor *actor)
{
    Light *light = &actor->light;
    if (keys_have(keys, LIGHT_KEY_COLOR))
        actor->material.color = value_color(KEY(keys, LIGHT_KEY_COLOR));
    if (keys_have(keys, LIGHT_KEY_INTENSITY))
        actor->intensity_when_on = without_negative_zero(
            value_number(KEY(keys, LIGHT_KEY_INTENSITY), 0, LIGHT_INTENSITY_MAX));
    if (keys_have(keys, LIGHT_KEY_ON))
        actor->is_switched_off = !value_boolean(KEY(keys, LIGHT_KEY_ON));
    light->intensity = actor->is_switched_off ? 0 : actor->intensity_when_on;
    if (keys_have(keys, LIGHT_KEY_RADIUS))
        light->radius_cm =
            value_number(KEY(keys, LIGHT_KEY_RADIUS), LIGHT_RADIUS_MIN_CM, LIGHT_RADIUS_MAX_CM);

    if (keys_have(keys, LIGHT_KEY_DIRECTION)) {
        Vec3 direction = value_lengths(KEY(keys, LIGHT_KEY_DIRECTION));
        if (vec3_length(direction) < 1e-9)
            script_raise(keys->lua, "Direction must not be zero");
        Pose pose = actor->pose;
        pose.rotation = pose_facing(pose.location_cm, direction).rotation;
        actor_set_pose(actor, pose);
        if (light->angle_deg == 0)
            light->angle_deg = DEFAULT_ANGLE_DEG;
    }
    if (keys_have(keys, LIGHT_KEY_ANGLE))
        light->angle_deg =
            without_negative_zero(value_number(KEY(keys, LIGHT_KEY_ANGLE), 0, LIGHT_ANGLE_MAX_DEG));
}

// Returns NULL if it is no light.
static const Actor *light_self(lua_State *lua)
{
    EntityId entity = entity_self(lua);
    sandbox_charge(lua, LIGHT_COST);
    if (entity_pawn(host_of(lua)->world, entity))
        return NULL;
    parent_follow(lua, entity);
    const Actor *actor = entity_actor(lua, 1);
    return actor_is_light(actor) ? actor : NULL;
}

int light_set(lua_State *lua)
{
    World *world = host_of(lua)->world;
    const Actor *light = light_self(lua);
    if (!light)
        return luaL_error(lua, "SetLight needs an actor from World:SpawnLight. To make a surface "
                               "glow, use SetStyle{ Emissive = true }");
    Actor changed = *light;
    Keys keys = keys_read(lua, 2, "SetLight", KEY_NAMES);
    light_apply(&keys, &changed);
    if (entity_is_gone(world, changed.id))
        return 0;
    world_set_actor_light(world, &changed);
    return keys_have(&keys, LIGHT_KEY_DIRECTION) ? entity_move_self(lua, changed.pose, false) : 0;
}

int light_get(lua_State *lua)
{
    const Actor *found = light_self(lua);
    if (!found) {
        lua_pushnil(lua);
        return 1;
    }
    Actor actor = *found;
    lua_createtable(lua, 0, LIGHT_KEY_COUNT);
    style_push_color(lua, actor.material.color);
    lua_setfield(lua, -2, KEY_NAMES[LIGHT_KEY_COLOR]);
    lua_pushnumber(lua, actor.intensity_when_on);
    lua_setfield(lua, -2, KEY_NAMES[LIGHT_KEY_INTENSITY]);
    lua_pushnumber(lua, actor.light.radius_cm);
    lua_setfield(lua, -2, KEY_NAMES[LIGHT_KEY_RADIUS]);
    vector_push(lua, actor.axes.forward);
    lua_setfield(lua, -2, KEY_NAMES[LIGHT_KEY_DIRECTION]);
    lua_pushnumber(lua, actor.light.angle_deg);
    lua_setfield(lua, -2, KEY_NAMES[LIGHT_KEY_ANGLE]);
    lua_pushboolean(lua, !actor.is_switched_off);
    lua_setfield(lua, -2, KEY_NAMES[LIGHT_KEY_ON]);
    return 1;
}
