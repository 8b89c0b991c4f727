// Jumps. The planner tries each one with the same steering that will fly it.
#pragma once

#include "client/bot/body.h"

// The move that brings a pawn that is in the air, or about to jump, down with its centre there.
Vec3 leap_steer(const SimtraceState *state, Vec3 landing_cm);

// Whether a jump from this state ends there.
bool leap_lands(SimtraceTerrain *terrain, SimtraceState state, Vec3 landing_cm);
