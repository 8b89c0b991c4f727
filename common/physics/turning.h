// Contacts for bodies that turn far in a step. A manifold holds the points that are nearest at the
// start, but such a body brings other corners down, and can even pivot through a thin wall.
#pragma once

#include "common/physics/workspace.h"

// Checks the outcomes of the islands that were just solved, and adds contacts where they overlap.
void turning_find_contacts(Physics *physics, const Scene *scene);
