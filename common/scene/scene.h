// What a world looks like: its actors, sky, starts and goal. The simulation, the bots and the
// renderer all read this one description. Lengths are centimetres.
#pragma once

#include "common/base/array.h"
#include "common/base/hash.h"
#include "common/model/actor.h"
#include "common/scene/asset.h"
#include "common/scene/broad_phase.h"

// Of live actors, and of all the actors of a scene as it was built.
#define SCENE_ACTORS_MAX 16384
// With the destroyed ones that have yet to be removed.
#define SCENE_SLOTS_MAX 65535
// Fewer destroyed actors than this are not worth removing.
#define SCENE_REMOVAL_BATCH 256
// No world is this large. Within it, geometry can multiply lengths without overflow.
#define SCENE_LENGTH_MAX_CM 1e7

typedef struct Material {
    Color color;
    double checker_cm; // the side of a square of the pattern, which is fixed to the actor; 0: plain
    const Texture *texture; // borrowed, or NULL. The colour tints it.
    double texture_cm;      // the width of one copy of it; 0 fits one copy to each face
    Color emissive;         // shown in any light, times the texture; it lights nothing else
} Material;

typedef struct Actor {
    char name[ACTOR_NAME_MAX];
    const Mesh *mesh; // borrowed
    Vec3 size_cm;     // of one unit of the mesh, at scale 1
    Material material;
    uint32_t flags;
    ActorId id;

    // Set by actor_set_pose.
    Pose pose;
    Basis axes;
    Vec3 stretch; // size_cm times scale
    Bounds bounds;

    // Collision never reads these.
    Light light;
    Animation animation;
    Posture posture;
    char class_name[ACTOR_CLASS_MAX]; // what kind of thing it is, or empty

    // What a light's script has set, which gives `light.intensity`. It is neither sent nor stored.
    bool is_switched_off;
    double intensity_when_on;
} Actor;

#define FOG_DEPTH_MIN_CM 1.0

// Surfaces blend into its colour between two distances. There is none while `end_cm` is 0.
typedef struct Fog {
    Color color;
    double start_cm, end_cm;
} Fog;

typedef struct Sky {
    Color zenith, horizon, ground; // ground is what lies below the horizon
    Vec3 sun_direction;            // toward the sun, of unit length
    double ambient;                // the share of full light, 0..1, that a face gets without sun
    Fog fog;
} Sky;

typedef struct Start {
    Vec3 position_cm;
    double yaw_deg;
} Start;

typedef struct Scene {
    // By rising id. An actor's slot is its index here, and falls when earlier ones are removed.
    // Those that the scene was built with are never removed, so their slots are their ids.
    Array(Actor) actors;
    Array(Start) starts;
    Sky sky;
    Vec3 goal_cm, goal_size_cm;
    int32_t time_limit_frames;
    BroadPhase broad_phase; // empty until scene_index
    int32_t built_count;
    int32_t destroyed_count; // of those that were spawned later, and have yet to be removed
    ActorId next_id;         // above every id that it has had
    double clock_frames;     // the world frame that it shows, which times its animations
} Scene;

// An empty scene under the default sky, with a limit of 60 seconds.
void scene_init(Scene *scene);
void scene_free(Scene *scene);

// Builds in an unrotated, unscaled actor. The pointer lasts until the next one is added.
Actor *scene_add(Scene *scene, const char *name, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm,
                 Material material, uint32_t flags);
// Makes the scene as it now is the scene as it was built. No actor may have been removed.
void scene_seal(Scene *scene);
// Speeds up sweeps and rays, and changes none of their results. From then on, move actors only with
// scene_move.
void scene_index(Scene *scene);
// Copies the actor. Its id is at least `next_id`, and there is a slot for it.
void scene_spawn(Scene *scene, const Actor *actor);
// With ACTOR_DESTROYED, this destroys it.
void scene_set_flags(Scene *scene, ActorId id, uint32_t flags);
// Removes the spawned actors that are destroyed, and that the filter accepts if there is one. The
// filter sees the scene as it was before.
typedef bool ActorFilter(void *object, ActorId id);
void scene_remove_destroyed(Scene *scene, ActorFilter *accepts, void *object);
// Removes them all if there are enough to be worth it, and returns whether it did.
bool scene_compact(Scene *scene);
void scene_move(Scene *scene, ActorId id, Pose pose);
// Prefetches what a pawn's move from there is likely to read.
void scene_prefetch_near(const Scene *scene, Vec3 centre_cm);
// Puts the actors back as they are in `built`, and drops the index.
void scene_rewind(Scene *scene, const Scene *built);
// The slot of the first actor whose id is not below `id`, or the number of actors.
size_t scene_lower_bound(const Scene *scene, ActorId id);
// Passes over actors that have been destroyed.
ActorId scene_find(const Scene *scene, const char *name);

// Covers everything in the scene, and is the same on every machine.
uint64_t scene_course_hash(const Scene *scene);

Pose pose_at(Vec3 location_cm);
// Its forward axis is along the direction, which must not be zero.
Pose pose_facing(Vec3 location_cm, Vec3 direction);
bool pose_is_same(const Pose *a, const Pose *b);
void pose_hash(const Pose *pose, Hasher *hasher);
void actor_set_pose(Actor *actor, Pose pose);
// Covers its body, its pose and its posture.
void actor_hash(const Actor *actor, Hasher *hasher);

// Whether every length is within SCENE_LENGTH_MAX_CM, and so is not NaN.
bool lengths_are_valid(Vec3 lengths);
// Whether its lengths are, and its rotation has unit length.
bool pose_is_valid(const Pose *pose);

ActorBody actor_body(const Actor *actor);
// The body may come from anyone. Returns false if it is unsound, or names an asset that the set
// lacks.
bool actor_from_body(const ActorBody *body, Pose pose, const AssetSet *assets, Actor *actor);

// NULL if the scene has no such actor. One that has been destroyed may be there, or not. The
// pointer lasts until an actor is added or removed.
static inline Actor *scene_actor(const Scene *scene, ActorId id)
{
    Actor *actors = scene->actors.items;
    if ((size_t)id < scene->actors.count && actors[id].id == id)
        return &actors[id];
    size_t slot = scene_lower_bound(scene, id);
    return slot < scene->actors.count && actors[slot].id == id ? &actors[slot] : NULL;
}

static inline int32_t scene_slot(const Scene *scene, const Actor *actor)
{
    return (int32_t)(actor - scene->actors.items);
}

// Over the slots of the actors that may overlap the reach.
static inline BroadPhaseWalk scene_walk(const Scene *scene, const Bounds *reach)
{
    return broad_phase_walk(&scene->broad_phase, (int32_t)scene->actors.count, reach);
}

static inline int32_t color_to_rgb(Color color)
{
    return color.r << 16 | color.g << 8 | color.b;
}

static inline Color color_from_rgb(int64_t rgb)
{
    return (Color){(uint8_t)(rgb >> 16), (uint8_t)(rgb >> 8), (uint8_t)rgb};
}

static inline Vec3 actor_point_to_world(const Actor *actor, Vec3 mesh_point)
{
    Vec3 offset = basis_to_world(&actor->axes, vec3_mul(mesh_point, actor->stretch));
    return vec3_add(actor->pose.location_cm, offset);
}

// It may be switched off, or destroyed.
static inline bool actor_is_light(const Actor *actor)
{
    return actor->light.radius_cm > 0;
}

// False if a scale of zero has flattened the actor, which then blocks nothing and is not drawn.
static inline bool actor_has_volume(const Actor *actor)
{
    return actor->stretch.x * actor->stretch.y * actor->stretch.z != 0;
}
