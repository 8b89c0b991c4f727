// The part of world_actors.c that only this folder calls.
#pragma once

#include "common/sim/world.h"

// world_move_actor, for a move that physics has made.
void world_set_actor_pose(World *world, ActorId id, Pose pose);

// So that the actor has a row in this frame, even if the body has not moved yet.
void world_mark_velocity_changed(World *world, ActorId id);

// Frees the slots of spawned actors that were destroyed long enough ago. Scripts are charged by the
// number of slots, so when this happens is part of the sim_version.
void world_remove_destroyed(World *world);
