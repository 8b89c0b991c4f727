// Polygon triangulation by ear clipping.
#pragma once

#include "common/scene/mesh.h"

// The work grows with the square of this.
#define POLYGON_CORNERS_MAX 4096

// Writes count - 2 triangles, whose corners index `points` and turn the way the polygon does. They
// cover a concave polygon exactly, also one with holes that are joined to its outline by a doubled
// edge. One that crosses itself has no right answer, but gets as many triangles.
void polygon_triangulate(const Vec3 *points, uint32_t count, Triangle *triangles);
