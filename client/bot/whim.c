#include "client/bot/whim.h"

#define RANDOM_STREAM 1 // the course has stream 0 of the same seed

// At full noise.
#define PAUSE_CHANCE 0.02
#define WANDER_STEP_DEG 22.0
#define WANDER_MEMORY 0.93
#define AIM_ERROR_CM 110.0

Whim whim_create(int64_t seed, int32_t pawn, double noise)
{
    return (Whim){noise, random_seeded((uint64_t)seed, RANDOM_STREAM + (uint64_t)pawn)};
}

static double noise_up_to(Whim *whim, double size)
{
    return whim->noise * random_between(&whim->random, -size, size);
}

void whim_drift(Whim *whim)
{
    whim->wander_deg = whim->wander_deg * WANDER_MEMORY + noise_up_to(whim, WANDER_STEP_DEG);
    if (whim->pause_frames > 0) {
        whim->pause_frames--;
    } else if (random_chance(&whim->random, whim->noise * PAUSE_CHANCE)) {
        whim->pause_frames = (int)random_between(&whim->random, 5, 25);
        whim->glance_deg = random_between(&whim->random, -50, 50);
    }
}

Vec3 whim_aim_error_cm(Whim *whim)
{
    Vec3 error_cm = {0};
    error_cm.y = noise_up_to(whim, AIM_ERROR_CM);
    error_cm.z = noise_up_to(whim, AIM_ERROR_CM / 2);
    return error_cm;
}
