// Continuous collision detection: sweeps a pawn's capsule in a straight line until something solid
// is in the way. Any mesh in any pose blocks, from either side, however long the move.
#pragma once

#include "common/scene/scene.h"
#include "common/sim/capsule.h"

// A sweep stops this far from what it hits, so that rounding never leaves the capsule inside.
#define SWEEP_SKIN_CM 0.05

typedef struct SweepHit {
    ActorId actor;   // ACTOR_NONE if the way is clear
    double fraction; // of the move that was made
    Vec3 centre_cm;  // where the capsule stopped
    Contact contact; // with the actor, from there
} SweepHit;

SweepHit sweep_capsule(const Scene *scene, Vec3 from_cm, Vec3 move_cm);

// The same, but blocked only by the actors that the filter accepts.
typedef bool SweepFilter(const void *object, ActorId id);
SweepHit sweep_capsule_among(const Scene *scene, SweepFilter *accepts, const void *object,
                             Vec3 from_cm, Vec3 move_cm);

// Whether the actor blocks pawns, and a capsule there is partly or wholly inside it.
bool sweep_overlaps(const Actor *actor, Vec3 centre_cm);
// The same, but by more than a depth, which is less than the capsule's radius.
bool sweep_penetrates(const Actor *actor, Vec3 centre_cm, double depth_cm);
