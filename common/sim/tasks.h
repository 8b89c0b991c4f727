// Sets what pawns are told about their tasks. Setting what is already there is no change.
#pragma once

#include "common/sim/world.h"

// Gives the task of each pawn up to that one its first values, unless it has some.
PawnTask *world_task_ensure(World *world, PawnId id);

// NULL if the world declares no observation, and nothing has been set for the pawn.
static inline const PawnTask *world_task(const World *world, PawnId id)
{
    return (size_t)id < world->tasks.count ? &world->tasks.items[id] : NULL;
}

// The numbers must be ones that the observation admits.
void world_set_observation(World *world, PawnId id, int index, const float *numbers);
// The text must fit.
void world_set_instruction(World *world, PawnId id, const char *text);
// The objective's `serial` is ignored.
void world_set_objective(World *world, PawnId id, const Objective *objective);
