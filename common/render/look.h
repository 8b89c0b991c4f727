// How things look: the light on a face, its pattern, and the sky. What is worked out here, once for
// a face or a row, the kernels spread over pixels.
#pragma once

#include "common/render/kernels.h"
#include "common/render/view.h"

// An actor as one view sees it. Vectors are in the actor's axes, and in centimetres.
typedef struct ActorView {
    const Actor *actor;
    Vec3 eye_cm;
    PixelRays rays;
    Vec3 sun_direction;
    double ambient;
} ActorView;

// The plane of a triangle, in its actor's axes: the points where dot(normal, point) is offset_cm.
typedef struct Plane {
    Vec3 normal; // outward, of unit length
    double offset_cm;
} Plane;

// Inverse depth at pixel (x, y) is first + per_x * x + per_y * y.
typedef struct DepthPlane {
    double first, per_x, per_y;
} DepthPlane;

// All that it takes to paint a flat piece of an actor.
typedef struct Face {
    PackedColor lit_color, shadowed_color; // the same, unless shadows fall on it
    uint16_t segment;
    bool has_checker;
    Checker checker;
} Face;

ActorView look_at_actor(const View *view, const Sky *sky, const Actor *actor);
Plane look_plane(const Actor *actor, const Triangle *triangle);
DepthPlane look_depth_plane(const ActorView *seen, const Plane *plane);
Face look_face(const ActorView *seen, const Plane *plane, const DepthPlane *depth);
SkyRow look_sky_row(const View *view, const Sky *sky, int y);
