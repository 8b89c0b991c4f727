// Saves and restores all of a world but its listeners, between steps. A member of World that owns
// memory needs a line in each of world_state_unshare and world_state_free.
#pragma once

#include "common/sim/world.h"

#define WORLD_SEGMENTS_TAKEN_BYTES ((UINT16_MAX / 64 + 1) * sizeof(uint64_t))

// Fills `saved`, which is only for the two functions below. Returns the bytes that it allocates.
size_t world_state_save(const World *world, World *saved);
void world_state_restore(World *world, const World *saved);
void world_state_free(World *world);
