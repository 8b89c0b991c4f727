// The part of world_actors.c that only world_step calls.
#pragma once

#include "common/sim/world.h"

// Frees the slots of spawned actors that were destroyed long enough ago. Scripts are charged by the
// number of slots, so when this happens is part of the sim_version.
void world_remove_destroyed(World *world);
