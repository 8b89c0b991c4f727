// The convex pieces of solids that a body comes near, with normals that do not snag on the inner
// edges of a mesh or on the seams between boxes.
#pragma once

#include "common/physics/workspace.h"

// Fills the workspace's `pieces`. Those of one solid are together.
void solid_pieces_find(Physics *physics, const Scene *scene, int32_t body);
