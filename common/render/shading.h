// How things look: the light on a face, its pattern or texture, and the sky. What is worked out
// here, once for a face or a row, the kernels spread over pixels.
#pragma once

#include "common/render/gradients.h"
#include "common/render/texturing.h"

// How far a face may be from the level top of its actor, and still be part of it.
#define LEVEL_TOLERANCE_CM 1e-3

// An actor as one view sees it.
typedef struct ActorView {
    const Actor *actor;
    EyeRays in_actor; // in its axes, and in centimetres
    EyeRays in_mesh;
    EyeRayTerms terms;  // of in_mesh
    Terms squeeze;      // turns a normal of the mesh into one of the actor
    Vec3 sun_direction; // in its axes
    Terms sun_terms;    // the same
    double ambient;
    bool is_floor;
    Vec3 rise_cm;      // of each of the mesh's axes
    double top_cm;     // above its origin
    size_t first_coat; // among the canvas's
} ActorView;

typedef enum MaterialKind {
    FINISH_PLAIN,
    FINISH_CHECKER,
    FINISH_COAT, // textured or smooth
} MaterialKind;

// All that it takes to paint a face.
typedef struct FaceShading {
    MaterialKind finish;
    bool receives_shadows;
    bool repeats;               // its texture; or else one copy is fitted to it
    const ShadedMaterial *coat; // borrowed
    PackedColor lit_color;
    Gradient facing;
    Mapping mapping;
} FaceShading;

ActorView shading_at_actor(const View *view, const Sky *sky, const Actor *actor);
// An actor has one for each material of its mesh, or just one.
uint32_t shading_material_count(const Actor *actor);
ShadedMaterial shading_material(const ActorView *seen, uint32_t index);
// The coats are the actor's.
void shading_face(const ActorView *seen, const ShadedMaterial *coats, const Face *face,
                  FaceShading *look);

// Whether shadows on its top could be seen.
static inline bool shading_is_floor(const View *view, const Actor *actor)
{
    return (actor->flags & ACTOR_RECEIVES_SHADOW) && actor->bounds.max.z < view->eye_cm.z;
}

// They depend only on the view's size.
typedef Array(float) RayLengths;

void shading_ray_lengths(const View *view, RayLengths *lengths);
SkyRow shading_sky_row(const View *view, const RayLengths *lengths, const Sky *sky, int y);
