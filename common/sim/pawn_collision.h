// What pawns do to each other in a shared world: they block and they stop shots. No result depends
// on the order of the pawns.
#pragma once

#include "common/scene/raycast.h"
#include "common/scene/snapshot.h"

// A pawn that has made this frame's move.
typedef struct PawnMove {
    PawnState *state;
    Vec3 from_cm; // where it began the frame
    bool was_blocked;
} PawnMove;

// Separates pawns that overlap. Each gives way by as much as it came toward the other, so one that
// stands still is shoved only if nothing else makes room. None overlap afterwards, unless solids
// shut them in a space that is too small. `count` is at most WORLD_PAWNS_MAX.
void pawn_collision_separate(const Scene *scene, PawnMove *moves, size_t count,
                             int32_t sim_version);

// Moves one that overlaps any of the others to the nearest free place that it can reach.
void pawn_collision_find_room(const Scene *scene, PawnMove *own, const PawnMove *moves,
                              size_t count);

// Shortens `hit` if the ray meets a pawn's capsule there first, and returns whether it did.
bool pawn_collision_raycast(Vec3 centre_cm, const Ray *ray, RayHit *hit);
