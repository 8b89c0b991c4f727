// Notices enemy pawns, and shoots at them as well as its skill allows.
#pragma once

#include "client/bot/body.h"
#include "client/bot/whim.h"

// Set `skill` in a zeroed one.
typedef struct Duelist {
    double skill; // 0..1

    bool sees_enemy;
    SimtracePawn enemy; // as it was last seen
    int sighted_frames; // in a row
    int reaction_frames;
    Facing tremor;
    int recharge_frames; // left
} Duelist;

// Call once a frame. Returns whether it has an enemy in view and has had time to react, and has
// then set the look and `fire`.
bool duelist_aim(Duelist *duelist, const SimtraceSeat *seat, const SimtraceState *state, Whim *whim,
                 SimtraceAction *action);
