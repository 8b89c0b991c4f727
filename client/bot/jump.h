// Jumps. The planner tries each one with the same steering that will fly it.
#pragma once

#include "client/bot/pawn_control.h"

// The move that brings a pawn that is in the air, or about to jump, down with its centre there.
Vec3 jump_steer(const SimtraceState *state, Vec3 landing_cm);

// Whether a jump from this state ends there.
bool jump_lands(SimtraceTerrain *terrain, SimtraceState state, Vec3 landing_cm);
