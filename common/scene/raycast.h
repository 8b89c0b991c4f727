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

// A measure of that work: over the actors whose bounds the ray enters, the sum of the depths of
// balanced trees of their triangles. A box has 4.
int64_t scene_count_ray_levels(const Scene *scene, Ray ray, uint32_t flags);
