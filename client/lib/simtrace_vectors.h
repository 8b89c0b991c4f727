// Conversions between SimtraceVec3 and Vec3.
#pragma once

#include "client/lib/simtrace.h"
#include "common/base/maths.h"

static inline Vec3 vec3_from_public(SimtraceVec3 v)
{
    return (Vec3){v.x, v.y, v.z};
}

static inline SimtraceVec3 vec3_to_public(Vec3 v)
{
    return (SimtraceVec3){v.x, v.y, v.z};
}
