// The pawn's dimensions, and the distances that navigation measures.
#pragma once

#include "common/sim/ground.h"
#include "common/sim/movement.h"
#include "common/sim/slide.h"

static inline Vec3 raised(Vec3 point_cm, double rise_cm)
{
    return (Vec3){point_cm.x, point_cm.y, point_cm.z + rise_cm};
}

static inline double horizontal_distance(Vec3 a, Vec3 b)
{
    return vec3_length(vec3_flat(vec3_sub(a, b)));
}

static inline Vec3 nearest_in(Bounds bounds, Vec3 point)
{
    return vec3_min(vec3_max(point, bounds.min), bounds.max);
}

static inline double distance_to(Bounds bounds, Vec3 point)
{
    return vec3_distance(nearest_in(bounds, point), point);
}
