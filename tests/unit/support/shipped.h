// The scenes of the shipped scenarios.
#pragma once

#include <assert.h>

#include "server/core/world_runner.h"
#include "server/scenario/shipped_scenarios.h"

// Replaces an empty scene with the one that the seed builds.
static inline void build_shipped(const char *name, Scene *scene, int64_t seed)
{
    WorldRunner world_runner;
    Error error;
    bool built = world_runner_build(&world_runner,
                                    &(WorldDef){scenario_shipped(name), NULL, seed, ""}, &error);
    assert(built);
    *scene = world_runner.world->scene;
    world_runner.world->scene = (Scene){0};
    world_runner_free(&world_runner);
}
