// Generated meshes, within the cube from -0.5 to 0.5. Each has 2 * around * across triangles, and
// is released with mesh_destroy.
#pragma once

#include "common/base/array.h"
#include "common/scene/mesh.h"

// Turns an arc about the Z axis. The arc starts at the bottom of its circle and bulges outward.
static inline Mesh *shape_lathe(uint32_t around, uint32_t across, double arc_radius, double arc_deg)
{
    Array(Vec3) vertices = {0};
    Array(Triangle) triangles = {0};
    for (uint32_t i = 0; i < around; i++) {
        for (uint32_t j = 0; j <= across; j++) {
            SinCos turn = sin_cos_deg(360.0 * i / around), arc = sin_cos_deg(arc_deg * j / across);
            double radius = 0.5 - arc_radius + arc_radius * arc.sin;
            array_push(&vertices,
                       (Vec3){radius * turn.cos, radius * turn.sin, -arc_radius * arc.cos});
        }
        for (uint32_t j = 0; j < across; j++) {
            uint32_t here = i * (across + 1) + j, next = (i + 1) % around * (across + 1) + j;
            array_push(&triangles, (Triangle){{here, next, next + 1}});
            array_push(&triangles, (Triangle){{here, next + 1, here + 1}});
        }
    }
    Mesh *mesh = mesh_create("lathe", vertices.items, (uint32_t)vertices.count, triangles.items,
                             (uint32_t)triangles.count);
    array_free(&vertices);
    array_free(&triangles);
    return mesh;
}

// Convex, with triangles of no area at its poles.
static inline Mesh *shape_ball(uint32_t around, uint32_t across)
{
    return shape_lathe(around, across, 0.5, 180);
}

// Not convex, so it hides parts of itself.
static inline Mesh *shape_torus(uint32_t around, uint32_t across)
{
    return shape_lathe(around, across, 0.15, 360);
}
