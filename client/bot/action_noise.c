#include "client/bot/action_noise.h"

#define RANDOM_STREAM 1 // the course has stream 0 of the same seed

// At full noise.
#define PAUSE_CHANCE 0.02
#define WANDER_STEP_DEG 22.0
#define WANDER_DECAY 0.93
#define AIM_ERROR_CM 110.0

ActionNoise action_noise_create(int64_t seed, int32_t pawn, double noise)
{
    return (ActionNoise){noise, random_seeded((uint64_t)seed, RANDOM_STREAM + (uint64_t)pawn)};
}

static double noise_up_to(ActionNoise *action_noise, double size)
{
    return action_noise->noise * random_between(&action_noise->random, -size, size);
}

void action_noise_update(ActionNoise *action_noise)
{
    action_noise->wander_deg =
        action_noise->wander_deg * WANDER_DECAY + noise_up_to(action_noise, WANDER_STEP_DEG);
    if (action_noise->pause_frames > 0) {
        action_noise->pause_frames--;
    } else if (random_chance(&action_noise->random, action_noise->noise * PAUSE_CHANCE)) {
        action_noise->pause_frames = (int)random_between(&action_noise->random, 5, 25);
        action_noise->glance_deg = random_between(&action_noise->random, -50, 50);
    }
}

Vec3 action_noise_aim_error_cm(ActionNoise *action_noise)
{
    Vec3 error_cm = {0};
    error_cm.y = noise_up_to(action_noise, AIM_ERROR_CM);
    error_cm.z = noise_up_to(action_noise, AIM_ERROR_CM / 2);
    return error_cm;
}
