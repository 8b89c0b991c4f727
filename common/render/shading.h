// Shading: the light on a face, its pattern or texture, and the sky. What is worked out
// here, once for a face or a row, the kernels spread over pixels.
#pragma once

#include "common/base/shuffle.h"
#include "common/render/atlas_kernels.h"
#include "common/render/light_kernels.h"
#include "common/render/view.h"

// Perspective-correct interpolation. These are the screen-space gradients of a face: its depth, and
// where a pattern or a texture lies on it. A face of no area, or one seen edge-on, may give any
// number here, even NaN. The kernels allow for that.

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

// The barycentric weights of a triangle's second and third corners at each pixel.
typedef struct Barycentrics {
    Terms second, third;
    Terms all; // which comes to 1 at every pixel, so its slopes are those of the inverse depth
} Barycentrics;

static inline Vec3 mesh_corner(const Mesh *mesh, uint32_t triangle, int corner)
{
    return mesh->clusters.vertices[mesh->clusters.triangles[triangle].corners[corner]];
}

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

static inline EyeRayTerms eye_ray_terms(const PixelRays *rays)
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
static inline Terms terms_across(const EyeRayTerms *eye_rays, Terms a, Terms b)
{
    Terms zxy = a * SHUFFLE(b, b, 1, 2, 0, 3) - SHUFFLE(a, a, 1, 2, 0, 3) * b;
    return eye_rays->x * zxy[1] + eye_rays->y * zxy[2] + eye_rays->z * zxy[0];
}

// A corner's share is that of the volume between the eye and the triangle which lies opposite it.
static inline Barycentrics barycentrics_of(const EyeRayTerms *eye_rays, Vec3 eye,
                                           const Plane *plane)
{
    Terms to_first = terms_of(vec3_sub(plane->corner, eye));
    Terms to_second = terms_of(plane->to_second), to_third = terms_of(plane->to_third);
    float per_volume = -1 / (float)plane_height(plane, eye);
    return (Barycentrics){terms_across(eye_rays, to_third, to_first) * per_volume,
                          terms_across(eye_rays, to_first, to_second) * per_volume,
                          terms_across(eye_rays, to_second, to_third) * per_volume};
}

static inline Gradient gradient_of(Terms terms)
{
    Gradient gradient;
    memcpy(&gradient, &terms, sizeof gradient);
    return gradient;
}

// Takes the given values at the three corners.
static inline Gradient gradient_between(const Barycentrics *shares, float first, float second,
                                        float third)
{
    return gradient_of((Terms){first} + (second - first) * shares->second +
                       (third - first) * shares->third);
}

static inline void map_by_uvs(Mapping *mapping, const Barycentrics *shares, const Uv uvs[3])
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

// How far a face may be from the level top of its actor, and still be part of it.
#define LEVEL_TOLERANCE_CM 1e-3

// How an image is lit.
typedef enum LightModel {
    LIGHT_PLANAR_SHADOWS, // version 1
    LIGHT_SUN,            // each face is painted in its lit colour
    LIGHT_LAMPS,          // faces are painted unlit, with their normals, and then each row is lit
} LightModel;

// An actor as one view sees it.
typedef struct ActorView {
    const Actor *actor;
    EyeRays in_actor; // in its axes, and in centimetres
    EyeRays in_mesh;
    EyeRayTerms terms;  // of in_mesh
    Terms normal_scale; // turns a normal of the mesh into one of the actor
    Vec3 sun_direction; // in its axes
    Terms sun_terms;    // the same
    double ambient;
    LightModel light_model;
    bool is_floor;         // only in version 1
    size_t first_material; // among the visibility buffer's
} ActorView;

typedef enum MaterialKind {
    MATERIAL_PLAIN,
    MATERIAL_CHECKER,
    MATERIAL_ATLAS,   // flat, with a built-in texture laid on by its side
    MATERIAL_SAMPLED, // any other that is textured or smooth
} MaterialKind;

// All that it takes to paint a face.
typedef struct FaceShading {
    MaterialKind kind;
    bool receives_shadows;
    bool repeats;                   // its texture; or else one copy is fitted to it
    const ShadedMaterial *material; // borrowed
    PackedColor colors[2];          // in the sun and in shadow, unless it is sampled
    Gradient facing;
    union {
        Mapping mapping;
        AtlasMapping atlas; // of MATERIAL_ATLAS
    };
    bool is_tinted, is_emissive;
    bool is_smooth; // under lamps: it has `normals`, and not `normal`
    PackedNormal normal;
    Gradient normals[3], tint[3];
} FaceShading;

ActorView shading_at_actor(const View *view, const Sky *sky, LightModel light_model,
                           const Actor *actor);
// What the ambient light's share is multiplied by, for red, green and blue.
Vec3 shading_ambient_tint(double ambient);
// An actor has one for each material of its mesh, or just one.
uint32_t shading_material_count(const Actor *actor);
ShadedMaterial shading_material(const ActorView *seen, uint32_t index);
// The materials are the actor's.
void shading_face(const ActorView *seen, const ShadedMaterial *materials, const Face *face,
                  FaceShading *shading);

// Whether version 1's shadows on its top could be seen.
static inline bool shading_is_floor(const View *view, const Actor *actor)
{
    return (actor->flags & ACTOR_RECEIVES_SHADOW) && actor->bounds.max.z < view->eye_cm.z;
}

// They depend only on the view's size and focal length.
typedef Array(float) RayLengths;

void shading_ray_lengths(const View *view, RayLengths *lengths);
SkyRow shading_sky_row(const View *view, const RayLengths *lengths, const Sky *sky, int y);
// In place of a SkyRow, for a view whose rows are not level.
void shading_paint_rolled_sky(PackedColor *colors, Run run, const View *view,
                              const RayLengths *lengths, const Sky *sky, int y);
FogRow shading_fog_row(const View *view, const RayLengths *lengths, const Fog *fog, int y);
