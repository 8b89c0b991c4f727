// Depenetration: finds a free position for a pawn that is inside a solid.
#pragma once

#include "common/scene/scene.h"

// The nearest place where the capsule is free, and that it can reach through nothing but what it is
// already in. If there is none within 40 m, it stays where it is.
Vec3 depenetration_find(const Scene *scene, Vec3 centre_cm);
