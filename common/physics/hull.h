// The convex hull of a mesh, with a bounded number of vertices, and how its mass is spread.
#pragma once

#include "common/physics/algebra.h"
#include "common/physics/physics.h"

#define HULL_FACES_MAX (2 * PHYSICS_HULL_VERTICES_MAX)

// A convex polygon, whose corners are in order around it.
typedef struct HullFace {
    Vec3 normal;
    uint32_t vertex_mask;
    uint8_t corner_count, corners[PHYSICS_HULL_VERTICES_MAX];
} HullFace;

typedef struct Hull {
    int vertex_count, face_count;
    Vec3 vertices[PHYSICS_HULL_VERTICES_MAX]; // from the centre of mass
    HullFace faces[HULL_FACES_MAX];
    Vec3 centre_cm;         // of mass, from the mesh's origin
    Tensor inertia_cm2;     // for each kilogram
    double inner_radius_cm; // from the centre to the nearest face
} Hull;

// Returns false if the stretched mesh is flat. Adds to `work`.
bool hull_build(Hull *hull, const Mesh *mesh, Vec3 stretch, int64_t *work);
