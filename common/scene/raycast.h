// Rays against a scene. Triangles stop a ray from either side.
#pragma once

#include "common/scene/scene.h"

typedef struct Ray {
    Vec3 origin_cm;
    Vec3 direction; // of unit length
    double length_cm;
} Ray;

typedef struct RayHit {
    ActorId actor; // ACTOR_NONE for a miss, which ends at the ray's end
    double distance_cm;
    Vec3 point_cm;
    Vec3 normal;      // faces the ray's origin; zero for a miss
    bool from_behind; // it met the back of a face
} RayHit;

// The nearest hit on an actor that has any of the flags. The older actor wins a tie.
RayHit scene_raycast(const Scene *scene, Ray ray, uint32_t flags);
// The same, among those that the filter accepts if there is one.
RayHit scene_raycast_among(const Scene *scene, Ray ray, uint32_t flags, ActorFilter *accepts,
                           void *object);

// A measure of that work: over the actors whose bounds the ray enters, the sum of the depths of
// balanced trees of their triangles. A box has 4.
int64_t scene_count_ray_levels(const Scene *scene, Ray ray, uint32_t flags);

Bounds ray_bounds(const Ray *ray);
// Whether origin + direction * t is within the bounds for any t from 0 to the limit.
bool ray_meets_bounds(Vec3 origin, Vec3 direction, const Bounds *bounds, double limit);
