// A deathmatch bot. It searches for the other teams' pawns, and uses only those that it can see.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/pawn_control.h"

typedef struct Fighter Fighter;

// The skill is from 0 to 1.
Fighter *fighter_create(const SimtraceSeat *seat, double skill);
Fighter *fighter_copy(const Fighter *fighter);
void fighter_destroy(Fighter *fighter);

SimtraceAction fighter_decide(Fighter *fighter, const SimtraceSeat *seat,
                              const SimtraceState *state, ActionNoise *action_noise);
