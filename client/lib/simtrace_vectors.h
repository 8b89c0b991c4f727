// Between the public header's vectors and the project's own.
#pragma once

#include "client/lib/simtrace.h"
#include "common/base/maths.h"

static inline Vec3 own_vec3(SimtraceVec3 v)
{
    return (Vec3){v.x, v.y, v.z};
}

static inline SimtraceVec3 public_vec3(Vec3 v)
{
    return (SimtraceVec3){v.x, v.y, v.z};
}
