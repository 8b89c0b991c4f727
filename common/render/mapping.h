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

// The members of a Gradient, which the compiler's operators then work on together.
typedef float Terms __attribute__((vector_size(sizeof(Gradient))));

// How much a triangle's second and third corners count at each pixel.
typedef struct CornerShares {
    Terms second, third;
} CornerShares;

static inline Plane plane_of(const Mesh *mesh, uint32_t triangle)
{
    const uint32_t *corners = mesh->clusters.triangles[triangle].corners;
    const Vec3 *vertices = mesh->clusters.vertices;
    Vec3 corner = vertices[corners[0]];
    Vec3 to_second = vec3_sub(vertices[corners[1]], corner);
    Vec3 to_third = vec3_sub(vertices[corners[2]], corner);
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

// Dense meshes spend much of their time in what follows, so it is inline, and in floats.

// The X, Y and Z of a Sight's eye and rays.
typedef struct SightTerms {
    Terms x, y, z;
} SightTerms;

// With the eye at the origin.
static inline SightTerms sight_terms(const PixelRays *rays)
{
    return (SightTerms){{0, (float)rays->first.x, (float)rays->per_x.x, (float)rays->per_y.x},
                        {0, (float)rays->first.y, (float)rays->per_x.y, (float)rays->per_y.y},
                        {0, (float)rays->first.z, (float)rays->per_x.z, (float)rays->per_y.z}};
}

static inline Terms terms_along(const SightTerms *sight, Vec3 slope)
{
    return sight->x * (float)slope.x + sight->y * (float)slope.y + sight->z * (float)slope.z;
}

static inline CornerShares corner_shares(SightTerms sight, Vec3 eye, const Plane *plane)
{
    Vec3 offset = vec3_sub(eye, plane->corner);
    sight.x += (Terms){(float)offset.x};
    sight.y += (Terms){(float)offset.y};
    sight.z += (Terms){(float)offset.z};
    Vec3 normal = vec3_scale(plane->normal, 1 / vec3_dot(plane->normal, plane->normal));
    return (CornerShares){terms_along(&sight, vec3_cross(plane->to_third, normal)),
                          terms_along(&sight, vec3_cross(normal, plane->to_second))};
}

static inline Gradient gradient_of(Terms terms)
{
    Gradient gradient;
    memcpy(&gradient, &terms, sizeof gradient);
    return gradient;
}

// Takes the given values at the three corners.
static inline Gradient gradient_between(const CornerShares *shares, float first, float second,
                                        float third)
{
    return gradient_of((Terms){first} + (second - first) * shares->second +
                       (third - first) * shares->third);
}

static inline void map_by_uvs(Mapping *mapping, const CornerShares *shares, const Uv uvs[3])
{
    mapping->u = gradient_between(shares, uvs[0].u, uvs[1].u, uvs[2].u);
    mapping->v = gradient_between(shares, uvs[0].v, uvs[1].v, uvs[2].v);
}

// For a face with no UVs: the texture is laid on the side of the mesh's bounds that it most nearly
// faces. The normal is in the mesh's space, and points to the side that is seen.
void map_by_sides(Mapping *mapping, const Sight *in_mesh, const Actor *actor, Vec3 normal,
                  const Texture *texture);
void map_checker(Mapping *mapping, const Sight *in_actor, const Actor *actor, Vec3 normal);
