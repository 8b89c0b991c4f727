// Finds visible enemy pawns and aims at them. Skill sets the reaction time and the aim jitter.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/pawn_control.h"

// Set `skill` in a zeroed one.
typedef struct AimPawns {
    double skill; // 0..1

    bool sees_enemy;
    SimtracePawn enemy; // as it was last seen
    int sighted_frames; // in a row
    int reaction_frames;
    Facing jitter;
    int cooldown_frames; // left
} AimPawns;

// Call once a frame. Returns whether it has an enemy in view and has had time to react, and has
// then set the look and `fire`.
bool aim_at_pawns(AimPawns *aim, const SimtraceSeat *seat, const SimtraceState *state,
                  ActionNoise *action_noise, SimtraceAction *action);
