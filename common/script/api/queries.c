// World:Raycast and World:Sweep. Declared in world.h.
#include "common/scene/sphere_cast.h"
#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"
#include "common/script/api/world.h"
#include "common/script/runtime/budget.h"
#include "common/sim/capsule.h"
#include "common/sim/pawn_collision.h"

#define RAY_COST 100
// For the meshes that a ray enters, beyond the few that RAY_COST covers.
#define RAY_COST_PER_LEVEL 5
#define RAY_LEVELS_COVERED 32
#define SWEEP_COST_PER_TEST 5
#define QUERY_COST_PER_ENTITY 10
#define QUERY_IGNORED_MAX 1024

typedef struct QueryOptions {
    const World *world;
    const Ray *ray;
    bool hits_pawns;
    size_t ignored_count;
    EntityId ignored[QUERY_IGNORED_MAX]; // sorted
} QueryOptions;

static Ray read_ray(lua_State *lua, int first)
{
    Ray ray = {value_lengths(lua, first, "the origin"), .length_cm = SHOT_RANGE_CM};
    Vec3 direction = value_lengths(lua, first + 1, "the direction");
    if (vec3_length(direction) < 1e-9)
        script_raise(lua, "the direction must not be zero");
    ray.direction = vec3_unit(direction);
    if (!lua_isnoneornil(lua, first + 2))
        ray.length_cm = value_number(lua, first + 2, "the length", 0, SCENE_LENGTH_MAX_CM);
    return ray;
}

static void read_ignored(lua_State *lua, int index, QueryOptions *options)
{
    const EntityId *one = class_test(lua, index, &ACTOR_CLASS);
    if (one) {
        options->ignored[options->ignored_count++] = *one;
        return;
    }
    // Its order does not matter, so a list may have holes.
    bool fits = lua_istable(lua, index);
    for (lua_pushnil(lua); fits && lua_next(lua, index); lua_pop(lua, 1)) {
        const EntityId *entity = class_test(lua, -1, &ACTOR_CLASS);
        fits = entity && options->ignored_count < QUERY_IGNORED_MAX;
        if (fits)
            options->ignored[options->ignored_count++] = *entity;
    }
    if (!fits) {
        // What the walk has met so far depends on the process.
        budget_charge(lua, WORK_RAYS, (int64_t)QUERY_IGNORED_MAX * QUERY_COST_PER_ENTITY);
        script_raise(lua, "Ignore must be an actor or a pawn, or a list of at most %d of them",
                     QUERY_IGNORED_MAX);
    }
    budget_charge(lua, WORK_RAYS, (int64_t)options->ignored_count * QUERY_COST_PER_ENTITY);
    qsort(options->ignored, options->ignored_count, sizeof(EntityId), entity_compare);
}

static void read_options(lua_State *lua, int index, const char *function, const Ray *ray,
                         QueryOptions *options)
{
    static const char *const NAMES[] = {"Pawns", "Ignore", NULL};
    enum {
        KEY_PAWNS,
        KEY_IGNORE
    };
    const World *world = host_of(lua)->world;
    options->world = world;
    options->ray = ray;
    options->hits_pawns = false;
    options->ignored_count = 0;
    if (lua_isnoneornil(lua, index) || !rule_added_options_exist(world->sim_version))
        return;
    value_table(lua, index, "the options");
    Keys keys = keys_read(lua, index, function, NAMES);
    options->hits_pawns = keys_have(&keys, KEY_PAWNS) && value_boolean(KEY(&keys, KEY_PAWNS));
    if (options->hits_pawns)
        budget_charge(lua, WORK_RAYS, (int64_t)world->pawns.count * QUERY_COST_PER_ENTITY);
    if (keys_have(&keys, KEY_IGNORE))
        read_ignored(lua, keys.first + KEY_IGNORE, options);
}

static bool is_not_ignored(void *object, EntityId entity)
{
    const QueryOptions *options = object;
    return !bsearch(&entity, options->ignored, options->ignored_count, sizeof entity,
                    entity_compare);
}

static bool starts_in(const Ray *ray, const PawnState *walker)
{
    Vec3 offset_cm = vec3_sub(ray->origin_cm, walker->position_cm);
    offset_cm.z -= clamp(offset_cm.z, -CAPSULE_HALF_AXIS_CM, CAPSULE_HALF_AXIS_CM);
    return vec3_length(offset_cm) < CAPSULE_RADIUS_CM;
}

// Nor does a ray hit the character that it starts in.
static bool can_hit_actor(void *object, ActorId id)
{
    const QueryOptions *options = object;
    const Character *character = character_find(options->world, id);
    return !(character && starts_in(options->ray, &character->state)) && is_not_ignored(object, id);
}

// Never the pawn that the ray starts in, so that a ray from an eye sees past its own body.
static bool can_hit_pawn(const World *world, QueryOptions *options, const Pawn *pawn,
                         const Ray *ray)
{
    EntityId entity = entity_of_pawn(pawn->id);
    if (!options->hits_pawns || !entity_is_in_play(world, entity))
        return false;
    return !starts_in(ray, &pawn->state) && is_not_ignored(options, entity);
}

// The hit's actor is an EntityId.
static int push_hit(lua_State *lua, const RayHit *hit)
{
    if (hit->actor == ACTOR_NONE) {
        lua_pushnil(lua);
        return 1;
    }
    lua_createtable(lua, 0, 4);
    entity_push(lua, hit->actor);
    lua_setfield(lua, -2, "Actor");
    vector_push(lua, hit->point_cm);
    lua_setfield(lua, -2, "Point");
    vector_push(lua, vec3_without_negative_zero(hit->normal));
    lua_setfield(lua, -2, "Normal");
    lua_pushnumber(lua, hit->distance_cm);
    lua_setfield(lua, -2, "Distance");
    return 1;
}

int query_raycast(lua_State *lua)
{
    class_self(lua, &WORLD_CLASS);
    const World *world = host_of(lua)->world;
    const Scene *scene = &world->scene;
    Ray ray = read_ray(lua, 2);
    QueryOptions options;
    read_options(lua, 5, "Raycast", &ray, &options);
    budget_charge(lua, WORK_RAYS, RAY_COST + (int64_t)scene->actors.count);
    if (rule_engine_work_is_charged(world->sim_version)) {
        int64_t levels = scene_count_ray_levels(scene, ray, ACTOR_BLOCKS_SHOTS);
        budget_charge(lua, WORK_RAYS, MAX(levels - RAY_LEVELS_COVERED, 0) * RAY_COST_PER_LEVEL);
    }
    RayHit hit = scene_raycast_among(scene, ray, ACTOR_BLOCKS_SHOTS, can_hit_actor, &options);
    array_for_each (pawn, &world->pawns)
        if (can_hit_pawn(world, &options, pawn, &ray) &&
            pawn_collision_raycast(pawn->state.position_cm, &ray, &hit))
            hit.actor = entity_of_pawn(pawn->id);
    return push_hit(lua, &hit);
}

int query_sweep(lua_State *lua)
{
    class_self(lua, &WORLD_CLASS);
    const World *world = host_of(lua)->world;
    double radius_cm = value_number(lua, 2, "the radius", 0, SCENE_LENGTH_MAX_CM);
    if (radius_cm < SPHERE_CAST_RADIUS_MIN_CM) {
        lua_remove(lua, 2);
        return query_raycast(lua);
    }
    Ray ray = read_ray(lua, 3);
    QueryOptions options;
    read_options(lua, 6, "Sweep", &ray, &options);
    budget_charge(lua, WORK_RAYS, RAY_COST + (int64_t)world->scene.actors.count);
    SphereCast cast =
        sphere_cast_start(ray, radius_cm, budget_for_search(host_of(lua)) / SWEEP_COST_PER_TEST);
    sphere_cast_scene(&cast, &world->scene, ACTOR_BLOCKS_SHOTS, can_hit_actor, &options);
    array_for_each (pawn, &world->pawns)
        if (can_hit_pawn(world, &options, pawn, &ray) &&
            sphere_cast_capsule(&cast, pawn->state.position_cm, CAPSULE_HALF_AXIS_CM,
                                CAPSULE_RADIUS_CM))
            cast.hit.actor = entity_of_pawn(pawn->id);
    budget_charge(lua, WORK_RAYS, cast.tests * SWEEP_COST_PER_TEST);
    if (cast.tests > cast.tests_max)
        return luaL_error(lua, "the sweep meets too many triangles. Make it shorter or thinner");
    return push_hit(lua, &cast.hit);
}
