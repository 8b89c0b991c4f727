// What changes evenly over a face, as functions of the pixel: its depth, and where a pattern or a
// texture lies on it. A face of no area, or one seen edge-on, may give any number here, even NaN.
// The kernels allow for that.
#pragma once

#include "common/render/kernels.h"
#include "common/render/view.h"

// The eye and its rays, in the space of an actor or of its mesh.
typedef struct EyeRays {
    Vec3 eye;
    PixelRays rays;
} EyeRays;

// A triangle, in its mesh's space.
typedef struct Plane {
    Vec3 corner, to_second, to_third;
    Vec3 normal; // of any length
} Plane;

// The members of a Gradient, which the compiler's operators then work on together.
typedef float Terms __attribute__((vector_size(sizeof(Gradient))));

// How much a triangle's second and third corners count at each pixel.
typedef struct CornerShares {
    Terms second, third;
    Terms all; // which comes to 1 at every pixel, so its slopes are those of the inverse depth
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

static inline DepthPlane depth_plane(const EyeRays *in_mesh, const Plane *plane)
{
    Vec3 closing = vec3_scale(plane->normal, -1 / plane_height(plane, in_mesh->eye));
    const PixelRays *rays = &in_mesh->rays;
    return (DepthPlane){vec3_dot(closing, rays->first), vec3_dot(closing, rays->per_x),
                        vec3_dot(closing, rays->per_y)};
}

// Dense meshes spend much of their time in what follows, so it is inline, and in floats.

// The X, Y and Z of the point that a pixel shows, less those of the eye.
typedef struct EyeRayTerms {
    Terms x, y, z;
} EyeRayTerms;

static inline EyeRayTerms sight_terms(const PixelRays *rays)
{
    return (EyeRayTerms){{0, (float)rays->first.x, (float)rays->per_x.x, (float)rays->per_y.x},
                         {0, (float)rays->first.y, (float)rays->per_x.y, (float)rays->per_y.y},
                         {0, (float)rays->first.z, (float)rays->per_x.z, (float)rays->per_y.z}};
}

// X, Y, Z and 0.
static inline Terms terms_of(Vec3 vector)
{
    return (Terms){(float)vector.x, (float)vector.y, (float)vector.z};
}

// Of the quantity dot(cross(a, b), point - eye).
static inline Terms terms_across(const EyeRayTerms *sight, Terms a, Terms b)
{
    Terms zxy = a * __builtin_shufflevector(b, b, 1, 2, 0, 3) -
                __builtin_shufflevector(a, a, 1, 2, 0, 3) * b;
    return sight->x * zxy[1] + sight->y * zxy[2] + sight->z * zxy[0];
}

// A corner's share is that of the volume between the eye and the triangle which lies opposite it.
static inline CornerShares corner_shares(const EyeRayTerms *sight, Vec3 eye, const Plane *plane)
{
    Terms to_first = terms_of(vec3_sub(plane->corner, eye));
    Terms to_second = terms_of(plane->to_second), to_third = terms_of(plane->to_third);
    float per_volume = -1 / (float)plane_height(plane, eye);
    return (CornerShares){terms_across(sight, to_third, to_first) * per_volume,
                          terms_across(sight, to_first, to_second) * per_volume,
                          terms_across(sight, to_second, to_third) * per_volume};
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
    mapping->inverse_depth_per_x = gradient_of(shares->all).per_x;
    mapping->inverse_depth_per_y = gradient_of(shares->all).per_y;
    mapping->u = gradient_between(shares, uvs[0].u, uvs[1].u, uvs[2].u);
    mapping->v = gradient_between(shares, uvs[0].v, uvs[1].v, uvs[2].v);
}

// For a face with no UVs: the texture is laid on the side of the mesh's bounds that it most nearly
// faces. The normal is in the mesh's space, and points to the side that is seen.
void map_by_sides(Mapping *mapping, const EyeRays *in_mesh, const Actor *actor, Vec3 normal,
                  const Texture *texture);
void map_checker(Mapping *mapping, const EyeRays *in_actor, const Actor *actor, Vec3 normal);
