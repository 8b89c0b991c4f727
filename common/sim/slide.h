// Collide and slide: moves a pawn along the surfaces that it hits, and up steps.
#pragma once

#include "common/scene/snapshot.h"

#define STEP_HEIGHT_CM 45.0

// Both update the pawn's position, velocity and `grounded`, and return whether something other
// than the ground blocked it.

// A level move, which follows the ground up and down slopes and steps.
bool slide_on_ground(const Scene *scene, PawnState *pawn, Vec3 move_cm);
bool slide_in_air(const Scene *scene, PawnState *pawn, Vec3 move_cm);
