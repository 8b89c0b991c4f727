// The built-in shapes in the forms that shadow rays are traced against.
#pragma once

#include "common/render/shadow_kernels.h"

// A sphere or a cylinder has one part, and a capsule has three.
typedef struct RoundShape {
    int part_count;
    Quadric parts[3];
} RoundShape;

// Of a box or a ramp.
Polyhedron caster_polyhedron(const Actor *actor, Vec3 eye_cm);
RoundShape caster_round_shape(const Actor *actor, Vec3 eye_cm);
