// Islands, which are the bodies that contacts join, and their sleeping and waking.
#pragma once

#include "common/physics/workspace.h"

// Wakes the body's island, between steps. The body then has to come to rest afresh.
void island_wake(Physics *physics, Body *body);
// Brings the island of a sleeping body into the step. If nothing disturbs it, it sleeps again.
void island_join_step(Physics *physics, int32_t body);

// Bounds of all that the pawn may press on in a step.
Bounds pawn_reach(const PhysicsPawn *pawn);

// Groups the awake bodies and their active contacts. Contacts with solids come last in each island,
// so that the solver gives them the last word.
void islands_build(Physics *physics);
// Puts to sleep the islands whose bodies have all been at rest for a while.
void islands_sleep(Physics *physics);
