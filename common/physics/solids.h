// The scene's solids as physics sees them. No other file here reads a Scene.
#pragma once

#include "common/physics/state.h"

// At the start of the step.
typedef struct Solid {
    ActorId id;
    const Mesh *mesh;
    Vec3 location_cm, stretch;
    Basis axes;
    Vec3 motion_cm, turn_rad; // over the step
    Bounds bounds;            // all through the step
} Solid;

typedef Array(Solid) Solids;

// Replaces `moving` with the solids that scripts have moved, and wakes what they may touch.
void solids_find_moving(Physics *physics, const Scene *scene, Solids *moving);
// Appends those that may overlap the reach: first the still ones, then the moving.
void solids_find_near(Physics *physics, const Scene *scene, const Solids *moving,
                      const Bounds *reach, Solids *found);
