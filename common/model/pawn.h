// A pawn's id and its state in one frame.
#pragma once

#include <stdint.h>

#include "common/base/maths.h"

#define FRAMES_PER_SECOND 30
#define WORLD_PAWNS_MAX 64 // those that have left included
#define TEAMS_MAX 8
#define EYE_HEIGHT_CM 64.0 // above the pawn's centre

// A pawn's index in its world.
typedef int32_t PawnId;

// Everything that movement carries from one frame to the next.
typedef struct PawnState {
    Vec3 position_cm; // of the capsule's centre
    Vec3 velocity_cm_s;
    double pitch_deg, yaw_deg; // both in 0..360, as recorded
    bool grounded;
} PawnState;
