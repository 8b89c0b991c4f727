// A bot for any world. It navigates to the goal or wanders, and shoots the targets that it sees.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/pawn_control.h"

typedef struct Explorer Explorer;

// One that seeks the goal wanders if the world has none.
Explorer *explorer_create(const SimtraceSeat *seat, bool seeks_goal);
Explorer *explorer_copy(const Explorer *explorer);
void explorer_destroy(Explorer *explorer);

bool explorer_has_no_route(const Explorer *explorer);

SimtraceAction explorer_decide(Explorer *explorer, const SimtraceSeat *seat,
                               const SimtraceState *state, ActionNoise *action_noise);
