// The physics stage of a world's step. It keeps a world's Physics and its scene in agreement.
// A world has no Physics until it gets a body or a surface.
#pragma once

#include "common/sim/world.h"

// What physics and contacts call a pawn, with or without an actor as its body.
#define PAWN_FIRST_CONTACT_ID (ACTOR_ID_MAX + 1)

// In units of physics_work. A world that has used up its burst leaves out steps of its physics.
#define PHYSICS_WORK_PER_FRAME 60000
#define PHYSICS_WORK_BURST 16000000

// What a spawned actor is made of. With a mass of 0 it is no body, and only its surface counts.
typedef struct Matter {
    double mass_kg, friction, restitution;
    Vec3 velocity_cm_s;
} Matter;

// Call it just before world_spawn_actor, which must have room. It flags the actor if that is to be
// a body. Fails, and changes nothing, as physics_add_body does.
bool world_prepare_matter(World *world, Actor *actor, const Matter *matter, Error *error);

// Takes any id. The other functions of physics.h may be used on `world->physics` for such an actor,
// but for those that add, remove, place, push or hold it.
static inline bool world_has_body(const World *world, ActorId id)
{
    return world->physics && physics_has_body(world->physics, id);
}

static inline size_t world_body_count(const World *world)
{
    return world->physics ? physics_body_count(world->physics) : 0;
}

// Zero unless the actor is a body.
BodyVelocity world_actor_velocity(const World *world, ActorId id);
// These take a body's id.
void world_set_body_velocity(World *world, ActorId id, BodyVelocity velocity);
// physics_add_hinge. An upright one makes the body a door.
bool world_add_hinge(World *world, ActorId id, const HingeDefinition *hinge, Error *error);
void world_add_impulse(World *world, ActorId id, Vec3 impulse_kg_cm_s, Vec3 point_cm);

// For the other files of this folder, in a world that has a Physics.

// Before the actor is given that pose, or those flags.
void world_physics_notice_move(World *world, const Actor *actor, Pose pose);
void world_physics_notice_flags(World *world, const Actor *actor, uint32_t flags);
void world_physics_step(World *world);
