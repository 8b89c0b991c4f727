// Seeded action noise for a bot: pauses, heading drift and aim error.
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

// Each pawn of a world gets its own random stream.
ActionNoise action_noise_create(int64_t seed, int32_t pawn, double noise);

// Call once a frame.
void action_noise_update(ActionNoise *action_noise);

// The aim error of one shot: sideways in Y, and up in Z.
Vec3 action_noise_aim_error_cm(ActionNoise *action_noise);
