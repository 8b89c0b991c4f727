// Shoots the targets that a bot sees, leading those that move.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/pawn_control.h"
#include "common/base/array.h"

typedef struct Target {
    int32_t actor;
    int tries_left;
} Target;

// A zeroed one is ready.
typedef struct AimTargets {
    Array(Target) targets;
    int32_t first_unseen_actor;

    bool is_aiming;
    size_t target; // the one that it aims at, or last fired at
    Vec3 error_cm;
    int32_t aim_frame;
    bool awaits_result;
    int32_t shot_frame;
} AimTargets;

void aim_targets_free(AimTargets *aim);

// Call once a frame. Returns whether it has a target in view, and has then set the look and `fire`.
bool aim_at_targets(AimTargets *aim, const SimtraceSeat *seat, const SimtraceState *state,
                    ActionNoise *action_noise, SimtraceAction *action);
