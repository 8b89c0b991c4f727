// Ground detection: what a pawn can stand on.
#pragma once

#include "common/model/pawn.h"
#include "common/sim/sweep.h"

// A pawn on the ground hovers this far above it, so that a level move does not touch the floor.
#define GROUND_HOVER_CM 2.15
// From its centre to level ground.
#define STANDING_HEIGHT_CM (CAPSULE_HALF_HEIGHT_CM + GROUND_HOVER_CM)

// Whether a surface with this normal slopes by 45 degrees at most.
bool ground_is_walkable(Vec3 normal);

// Whether the capsule could rest on what it hit: a walkable face, or the edge of one.
bool ground_is_under(const Scene *scene, const SweepHit *hit);

// What the pawn stands on, or ACTOR_NONE.
ActorId ground_actor(const Scene *scene, const PawnState *pawn);

// Where the centre of a pawn is that stands on the floor at or under a point, if that is within
// `depth_cm`. Otherwise it is the point.
Vec3 ground_standing_place(const Scene *scene, Vec3 point_cm, double depth_cm);

typedef struct Footing {
    bool found;
    Vec3 centre_cm;   // where the capsule hovers over it
    double height_cm; // the Z of the point that bears the capsule
} Footing;

// Looks for ground up to `drop_cm` below the place where a capsule at `centre_cm` would hover.
Footing ground_find(const Scene *scene, Vec3 centre_cm, double drop_cm);
