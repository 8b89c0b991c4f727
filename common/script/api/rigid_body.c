#include "common/script/api/rigid_body.h"

#include "common/script/api/actor.h"
#include "common/script/api/geometry.h"
#include "common/script/api/pawn.h"
#include "common/script/api/world.h"
#include "common/script/runtime/budget.h"
#include "common/sim/grab.h"
#include "common/sim/world_physics.h"

#define CALL_COST 20
#define GRAB_COST 200
// Waking a body searches the others.
#define BODIES_PER_INSTRUCTION 8
#define INSTRUCTIONS_PER_WORK 2
#define HINGE_LIMIT_MAX_DEG 36000.0

enum {
    KEY_MASS,
    KEY_FRICTION,
    KEY_RESTITUTION,
    KEY_VELOCITY
};
enum {
    KEY_ACTOR,
    KEY_PIVOT,
    KEY_AXIS,
    KEY_MIN,
    KEY_MAX
};

static const char *const HINGE_KEYS[] = {"Actor", "Pivot", "Axis", "Min", "Max", NULL};

static Matter read_matter(const Keys *keys)
{
    Matter matter = {.friction = PHYSICS_DEFAULT_FRICTION};
    if (keys_have(keys, KEY_MASS))
        matter.mass_kg =
            value_number(KEY(keys, KEY_MASS), PHYSICS_MASS_MIN_KG, PHYSICS_MASS_MAX_KG);
    if (keys_have(keys, KEY_FRICTION))
        matter.friction = value_number(KEY(keys, KEY_FRICTION), 0, PHYSICS_FRICTION_MAX);
    if (keys_have(keys, KEY_RESTITUTION))
        matter.restitution = value_number(KEY(keys, KEY_RESTITUTION), 0, 1);
    if (keys_have(keys, KEY_VELOCITY) && !keys_have(keys, KEY_MASS))
        script_raise(keys->lua, "Velocity needs a Mass: only bodies move by themselves");
    if (keys_have(keys, KEY_VELOCITY))
        matter.velocity_cm_s = value_lengths(KEY(keys, KEY_VELOCITY));
    return matter;
}

int64_t rigid_body_prepare_spawn(const Keys *keys, Actor *actor)
{
    World *world = host_of(keys->lua)->world;
    Matter matter = read_matter(keys);
    if (matter.mass_kg == 0 && !keys_have(keys, KEY_FRICTION) && !keys_have(keys, KEY_RESTITUTION))
        return 0;
    int64_t work = world->physics ? physics_work(world->physics) : 0;
    if (world_next_actor_id(world) == ACTOR_NONE)
        return 0;
    Error error;
    bool ok = world_prepare_matter(world, actor, &matter, &error);
    int64_t cost = CALL_COST + (physics_work(world->physics) - work) * INSTRUCTIONS_PER_WORK;
    if (ok)
        return cost;
    budget_charge(keys->lua, WORK_SPAWNS, cost);
    script_raise(keys->lua, "%s", error.message);
}

// Returns ACTOR_NONE for an actor that is gone, so that a script need not check before each call.
static ActorId read_body(lua_State *lua, int index, const char *what)
{
    const World *world = host_of(lua)->world;
    EntityId entity = *(EntityId *)class_check(lua, index, &ACTOR_CLASS, what);
    if (entity_is_gone(world, entity))
        return ACTOR_NONE;
    if (entity_pawn(world, entity))
        script_raise(lua, "%s is a pawn, not a body", entity_push_name(lua, index));
    if (!world_has_body(world, entity))
        script_raise(lua, "%s is not a body. Spawn it with a Mass", entity_push_name(lua, index));
    sandbox_charge(lua, CALL_COST + (int64_t)world_body_count(world) / BODIES_PER_INSTRUCTION);
    return entity;
}

static ActorId body_self(lua_State *lua)
{
    entity_self(lua);
    return read_body(lua, 1, "the actor");
}

int rigid_body_get_velocity(lua_State *lua)
{
    return vector_push(lua,
                       world_actor_velocity(host_of(lua)->world, entity_self(lua)).linear_cm_s);
}

int rigid_body_get_angular_velocity(lua_State *lua)
{
    return vector_push(lua,
                       world_actor_velocity(host_of(lua)->world, entity_self(lua)).angular_deg_s);
}

int rigid_body_get_mass(lua_State *lua)
{
    const World *world = host_of(lua)->world;
    EntityId entity = entity_self(lua);
    if (world_has_body(world, entity))
        lua_pushnumber(lua, physics_body_state(world->physics, entity).mass_kg);
    else
        lua_pushnil(lua);
    return 1;
}

int rigid_body_set_velocity(lua_State *lua)
{
    World *world = host_of(lua)->world;
    ActorId id = body_self(lua);
    BodyVelocity velocity = world_actor_velocity(world, id);
    velocity.linear_cm_s = value_lengths(lua, 2, "the velocity");
    if (id != ACTOR_NONE)
        world_set_body_velocity(world, id, velocity);
    return 0;
}

int rigid_body_set_angular_velocity(lua_State *lua)
{
    World *world = host_of(lua)->world;
    ActorId id = body_self(lua);
    BodyVelocity velocity = world_actor_velocity(world, id);
    velocity.angular_deg_s = value_lengths(lua, 2, "the angular velocity");
    if (id != ACTOR_NONE)
        world_set_body_velocity(world, id, velocity);
    return 0;
}

int rigid_body_add_impulse(lua_State *lua)
{
    Physics *physics = host_of(lua)->world->physics;
    ActorId id = body_self(lua);
    Vec3 impulse_kg_cm_s = value_lengths(lua, 2, "the impulse");
    if (id == ACTOR_NONE)
        return 0;
    Vec3 point_cm = lua_isnoneornil(lua, 3) ? physics_body_state(physics, id).centre_of_mass_cm
                                            : value_lengths(lua, 3, "the point");
    world_add_impulse(host_of(lua)->world, id, impulse_kg_cm_s, point_cm);
    return 0;
}

int rigid_body_add_hinge(lua_State *lua)
{
    class_self(lua, &WORLD_CLASS);
    Keys keys = keys_read(lua, 2, "AddHinge", HINGE_KEYS);
    ActorId id = read_body(KEY(&keys, KEY_ACTOR));
    HingeDefinition hinge = {value_lengths(KEY(&keys, KEY_PIVOT)), {0, 0, 1}, -INFINITY, INFINITY};
    if (keys_have(&keys, KEY_AXIS))
        hinge.axis = value_lengths(KEY(&keys, KEY_AXIS));
    if (keys_have(&keys, KEY_MIN))
        hinge.min_deg =
            value_number(KEY(&keys, KEY_MIN), -HINGE_LIMIT_MAX_DEG, HINGE_LIMIT_MAX_DEG);
    if (keys_have(&keys, KEY_MAX))
        hinge.max_deg =
            value_number(KEY(&keys, KEY_MAX), -HINGE_LIMIT_MAX_DEG, HINGE_LIMIT_MAX_DEG);
    Error error;
    World *world = host_of(lua)->world;
    if (id != ACTOR_NONE && !world_add_hinge(world, id, &hinge, &error))
        return luaL_error(lua, "%s", error.message);
    return 0;
}

static PawnId pawn_self(lua_State *lua)
{
    return entity_pawn(host_of(lua)->world, *(EntityId *)class_self(lua, &PAWN_CLASS))->id;
}

int rigid_body_grab(lua_State *lua)
{
    World *world = host_of(lua)->world;
    PawnId pawn = pawn_self(lua);
    EntityId entity = *(EntityId *)class_check(lua, 2, &ACTOR_CLASS, "what to grab");
    sandbox_charge(lua, GRAB_COST + (int64_t)world->scene.actors.count / BODIES_PER_INSTRUCTION);
    lua_pushboolean(lua, world_has_body(world, entity) && grab_begin(world, pawn, entity));
    return 1;
}

int rigid_body_release(lua_State *lua)
{
    PawnId pawn = pawn_self(lua);
    double speed_cm_s =
        lua_isnoneornil(lua, 2) ? 0 : value_number(lua, 2, "the speed", 0, PHYSICS_SPEED_MAX_CM_S);
    grab_release(host_of(lua)->world, pawn, speed_cm_s);
    return 0;
}

int rigid_body_get_held(lua_State *lua)
{
    ActorId held = grab_held(host_of(lua)->world, pawn_self(lua));
    if (held != ACTOR_NONE)
        return entity_push(lua, held);
    lua_pushnil(lua);
    return 1;
}
