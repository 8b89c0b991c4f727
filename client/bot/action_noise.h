// A bot's seeded faults: pauses, a wandering heading and bad aim.
#pragma once

#include "common/base/maths.h"
#include "common/base/random.h"

typedef struct ActionNoise {
    double noise; // 0..1
    Random random;
    double wander_deg;
    int pause_frames;
    double glance_deg; // where it looks during a pause
} ActionNoise;

// Each pawn of a world has faults of its own.
ActionNoise action_noise_create(int64_t seed, int32_t pawn, double noise);

// Call once a frame.
void action_noise_drift(ActionNoise *action_noise);

// How far beside its mark one shot is aimed: sideways in Y, and up in Z.
Vec3 action_noise_aim_error_cm(ActionNoise *action_noise);
