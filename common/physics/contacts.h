// Finds a step's contacts, and carries their forces and events from one step to the next.
#pragma once

#include "common/physics/workspace.h"

// Adds the contacts along the path of an awake body, and wakes the bodies that it meets. It stops
// early once the step is past its limits.
void contacts_find(Physics *physics, const Scene *scene, int32_t body);
// Gives each contact the forces that it had in the last step.
void contacts_warm_start(Physics *physics);
// Hands the solved contacts to their bodies, and lists those that began. Call it before bodies move.
void contacts_finish(Physics *physics);
