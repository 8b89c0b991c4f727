// A convex polyhedron that grows one vertex at a time inside a convex set, which is known only by
// its support function. It serves the expanding polytope algorithm (EPA) and the building of hulls.
#pragma once

#include <stdint.h>

#include "common/base/maths.h"

#define POLYTOPE_VERTICES_MAX 40
#define POLYTOPE_FACES_MAX (2 * POLYTOPE_VERTICES_MAX)

typedef struct SupportPoint {
    Vec3 point;
    Vec3 source; // of a difference of two shapes: the point of the first
} SupportPoint;

// The set's farthest point in a direction of any length.
typedef SupportPoint SupportFunction(void *set, Vec3 direction);

typedef struct PolytopeFace {
    Vec3 normal; // outward
    double offset;
    uint8_t corners[3];
} PolytopeFace;

typedef struct Polytope {
    int vertex_count, face_count;
    SupportPoint vertices[POLYTOPE_VERTICES_MAX];
    PolytopeFace faces[POLYTOPE_FACES_MAX];
} Polytope;

// Makes a tetrahedron. Returns false if the set is no thicker than `thickness` along some unit
// vector, which it puts in `across`.
bool polytope_start(Polytope *polytope, SupportFunction *support, void *set, double thickness,
                    Vec3 *across);
// Returns false, and changes nothing, if there is no room, or the point is inside or would make a
// face with no area.
bool polytope_add(Polytope *polytope, SupportPoint vertex);
