// Shoots the targets that a bot sees, leading those that move.
#pragma once

#include "client/bot/body.h"
#include "client/bot/whim.h"
#include "common/base/array.h"

typedef struct Quarry {
    int32_t actor;
    int tries_left;
} Quarry;

// A zeroed one is ready.
typedef struct Gunner {
    Array(Quarry) quarries;
    int32_t actors_known;

    bool is_aiming;
    size_t quarry; // the one that it aims at, or last fired at
    Vec3 error_cm;
    int32_t aim_frame;
    bool awaits_result;
    int32_t shot_frame;
} Gunner;

void gunner_free(Gunner *gunner);

// Call once a frame. Returns whether it has a target in view, and has then set the look and `fire`.
bool gunner_aim(Gunner *gunner, const SimtraceSeat *seat, const SimtraceState *state, Whim *whim,
                SimtraceAction *action);
