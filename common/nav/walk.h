// A trial walk: where a pawn would end that walked straight toward a point. Characters' routes rest
// on it, so a change to its results needs a rule in common/model/versions.h.
#pragma once

#include "common/nav/geometry.h"

// The most that one leg of a walk moves.
#define WALK_LEG_MAX_CM 110.0

typedef struct TerrainWalk {
    Vec3 end_cm;
    bool blocked;  // it met a wall, though it may have slid past
    bool grounded; // otherwise it ended where the ground did
    bool on_edge;  // it stands with its centre over a drop
} TerrainWalk;

// Gives a scene with all the solids that a leg from there can touch. It is called for each leg.
typedef const Scene *SceneNear(void *object, Vec3 centre_cm);

// The point's height is ignored. It goes over slopes and steps, and along walls.
TerrainWalk walk_toward(SceneNear *scene_near, void *object, Vec3 from_cm, Vec3 to_cm);
