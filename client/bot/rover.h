// A bot for any world. It makes for the goal or wanders, and shoots the targets that it sees.
#pragma once

#include "client/bot/body.h"
#include "client/bot/whim.h"

typedef struct Rover Rover;

// One that seeks the goal wanders if the world has none.
Rover *rover_create(const SimtraceSeat *seat, bool seeks_goal);
void rover_destroy(Rover *rover);

SimtraceAction rover_decide(Rover *rover, const SimtraceSeat *seat, const SimtraceState *state,
                            Whim *whim);
