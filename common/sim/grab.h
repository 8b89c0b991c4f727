// A pawn grabs, carries and throws a body.
//
// A held body is ACTOR_PASSABLE, which clients learn like any other flag, so that it blocks neither
// its holder nor the holder's prediction. It stays so after its release until it is clear of pawns.
#pragma once

#include "common/sim/world.h"

#define GRAB_MASS_MAX_KG 50.0
// From the eye to the body's bounding box.
#define GRAB_REACH_CM 400.0
// From the eye to the sphere around a held body.
#define GRAB_GAP_CM 80.0

// Of the box around its mesh, along its own axes.
static inline Vec3 actor_half_size_cm(const Actor *actor)
{
    return vec3_mul(bounds_half_size(actor->mesh->nodes[0].bounds), actor->stretch);
}

// From the eye to the body's centre, while it is held.
static inline double grab_distance_cm(const Actor *body)
{
    return GRAB_GAP_CM + vec3_length(actor_half_size_cm(body));
}

// Returns false, and changes nothing, if the pawn has ended or stands on the body, or the body is
// too heavy, out of reach or held by another. Whatever else the pawn held is dropped.
bool grab_begin(World *world, PawnId id, ActorId body);
// Throws it along the view, at that speed relative to the pawn. Does nothing without a held body.
void grab_release(World *world, PawnId id, double speed_cm_s);
// Whoever holds the body lets go of it. Takes any id.
void grab_drop(World *world, ActorId body);
// ACTOR_NONE if it holds nothing.
ActorId grab_held(const World *world, PawnId id);

// Lets pawns pass through a body until it is neither held nor in one.
void grab_make_passable(World *world, ActorId body);

// In each step, before physics.
void grab_update(World *world);
