// What changes evenly over a face, as functions of the pixel: its depth, and where a pattern or a
// texture lies on it. A face of no area, or one seen edge-on, may give any number here, even NaN.
// The kernels allow for that.
#pragma once

#include "common/render/kernels.h"
#include "common/render/view.h"

// The eye and its rays, in the space of an actor or of its mesh.
typedef struct Sight {
    Vec3 eye;
    PixelRays rays;
} Sight;

// A triangle, in its mesh's space.
typedef struct Plane {
    Vec3 corner, to_second, to_third;
    Vec3 normal; // of any length
} Plane;

// Inverse depth at pixel (x, y) is first + per_x * x + per_y * y.
typedef struct DepthPlane {
    double first, per_x, per_y;
} DepthPlane;

// A Gradient, before it is rounded.
typedef struct ExactGradient {
    double at_eye, first, per_x, per_y;
} ExactGradient;

// How much a triangle's second and third corners count at each pixel.
typedef struct CornerShares {
    ExactGradient second, third;
} CornerShares;

static inline Plane plane_of(const Mesh *mesh, const Triangle *triangle)
{
    Vec3 corner = mesh->vertices[triangle->corners[0]];
    Vec3 to_second = vec3_sub(mesh->vertices[triangle->corners[1]], corner);
    Vec3 to_third = vec3_sub(mesh->vertices[triangle->corners[2]], corner);
    return (Plane){corner, to_second, to_third, vec3_cross(to_second, to_third)};
}

// Positive on the side of the normal.
static inline double plane_height(const Plane *plane, Vec3 point)
{
    return vec3_dot(plane->normal, vec3_sub(point, plane->corner));
}

static inline DepthPlane depth_plane(const Sight *in_mesh, const Plane *plane)
{
    Vec3 closing = vec3_scale(plane->normal, -1 / plane_height(plane, in_mesh->eye));
    const PixelRays *rays = &in_mesh->rays;
    return (DepthPlane){vec3_dot(closing, rays->first), vec3_dot(closing, rays->per_x),
                        vec3_dot(closing, rays->per_y)};
}

CornerShares corner_shares(const Sight *in_mesh, const Plane *plane);
// Takes the given values at the three corners.
Gradient gradient_between(const CornerShares *shares, double first, double second, double third);

Mapping mapping_by_uvs(const CornerShares *shares, const Uv uvs[3], const Texture *texture,
                       const DepthPlane *depth);
// For a face with no UVs: the texture is laid on the side of the mesh's bounds that it most nearly
// faces. The plane's normal points to the side that is seen.
Mapping mapping_by_sides(const Sight *in_mesh, const Actor *actor, const Plane *plane,
                         const Texture *texture, const DepthPlane *depth);
Mapping mapping_of_checker(const Sight *in_actor, const Actor *actor, const Plane *plane,
                           const DepthPlane *depth);
