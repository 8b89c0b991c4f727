// The scenes of the shipped scenarios.
#pragma once

#include <assert.h>

#include "server/daemon/core/director.h"

// Replaces an empty scene with the one that the seed builds.
static inline void build_shipped(const char *name, Scene *scene, int64_t seed)
{
    Director director;
    Error error;
    bool built =
        director_build(&director, &(Blueprint){scenario_shipped(name), NULL, seed, ""}, &error);
    assert(built);
    *scene = director.world->scene;
    director.world->scene = (Scene){0};
    director_free(&director);
}
