// Sweeps a sphere along a ray. Triangles stop it from either side.
#pragma once

#include "common/scene/raycast.h"

// Cast a ray in place of a smaller sphere.
#define SPHERE_CAST_RADIUS_MIN_CM 1e-4

// A hit's distance is how far the centre went, and its point is where the sphere touches. A sphere
// that starts partly inside something hits it at distance 0.
typedef struct SphereCast {
    Ray ray; // of the centre
    double radius_cm;
    RayHit hit;
    int64_t tests, tests_max; // of bounds and triangles. Past the maximum it gives up.
} SphereCast;

SphereCast sphere_cast_start(Ray ray, double radius_cm, int64_t tests_max);

// Each shortens the hit if it finds a nearer one.

// Among the actors that have any of the flags, and that the filter accepts.
void sphere_cast_scene(SphereCast *cast, const Scene *scene, uint32_t flags, ActorFilter *accepts,
                       void *object);
// An upright capsule. Returns whether it was nearer, and leaves the hit's actor to the caller.
bool sphere_cast_capsule(SphereCast *cast, Vec3 centre_cm, double half_axis_cm, double radius_cm);
