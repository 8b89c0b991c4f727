// The convex pieces of solids that a body comes near, with normals that do not snag on the inner
// edges of a mesh or on the seams between boxes.
#pragma once

#include "common/physics/workspace.h"

// A shape that stands for a body, and its path.
typedef struct Probe {
    const Body *body;
    const Shape *shape;
    Bounds bounds; // of the shape
    Vec3 motion_cm;
    double margin_cm; // to which a solid adds its own
} Probe;

// Fills the workspace's `pieces`. Returns the fraction of the path after which a solid blocks it,
// or 1. The body will not follow the rest, so pieces there are left out.
double solid_pieces_find(Physics *physics, const Scene *scene, const Probe *probe);
