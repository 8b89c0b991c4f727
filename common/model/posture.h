// How the built-in figure walks, aims and carries in one frame, packed into the Posture that is
// sent and stored. From the lowest bit:
//
//     5 bits   forward speed, in steps of 40 cm/s
//     1 bit    airborne
//     1 bit    carrying
//     5 bits   speed to the right, likewise
//     6 bits   pitch, in steps of 3 degrees
//
// The numbers are in two's complement. So SQLite stores a figure that walks straight ahead in one
// byte, and any other in three at most. Higher bits are ignored, so every Posture is valid.
#pragma once

#include "common/model/actor.h"
#include "common/model/pawn.h"

#define POSTURE_SPEED_MAX_CM_S 600.0

typedef struct PostureParts {
    double forward_cm_s, right_cm_s; // in the axes of its yaw
    double pitch_deg;                // -90..90
    bool is_airborne, is_carrying;
} PostureParts;

// Rounds each number, and clamps it to its range.
Posture posture_pack(PostureParts parts);
PostureParts posture_unpack(Posture posture);

// It is the same for a pawn and for how it is seen (pawn_as_seen).
Posture posture_of_pawn(const PawnState *pawn, bool is_carrying);
