// Generated meshes. All inline, so that benchmarks can use them without linking cmocka.
#pragma once

#include "common/base/array.h"
#include "common/scene/mesh.h"

// A closed ring around the Z axis, within the cube from -0.5 to 0.5, of 2 * around * across
// triangles. It is not convex, so it hides and shades parts of itself. Release with mesh_destroy.
static inline Mesh *shape_torus(uint32_t around, uint32_t across)
{
    Array(Vec3) vertices = {0};
    Array(Triangle) triangles = {0};
    for (uint32_t i = 0; i < around; i++) {
        for (uint32_t j = 0; j < across; j++) {
            SinCos ring = sin_cos_deg(360.0 * i / around), tube = sin_cos_deg(360.0 * j / across);
            double radius = 0.35 + 0.15 * tube.cos;
            array_push(&vertices, (Vec3){radius * ring.cos, radius * ring.sin, 0.15 * tube.sin});

            uint32_t here = i * across, next = (i + 1) % around * across, up = (j + 1) % across;
            array_push(&triangles, (Triangle){{here + j, next + j, next + up}});
            array_push(&triangles, (Triangle){{here + j, next + up, here + up}});
        }
    }
    Mesh *mesh = mesh_create("torus", vertices.items, (uint32_t)vertices.count, triangles.items,
                             (uint32_t)triangles.count);
    array_free(&vertices);
    array_free(&triangles);
    return mesh;
}
