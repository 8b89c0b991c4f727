// The worlds that a server can build.
#pragma once

#include "common/base/error.h"
#include "common/scene/scene.h"

typedef struct World World;

typedef struct Scenario {
    const char *name;
    // Fills an empty scene, from the seed alone.
    void (*build)(Scene *scene, int64_t seed);
    // Optional: binds the scenario's behaviour to the delegates of a new world.
    void (*attach)(World *world);
} Scenario;

// A corridor with a slalom, a hurdle, a gate, a target and a goal.
extern const Scenario SCENARIO_RANGE;

// Finds a shipped scenario. The error lists them.
const Scenario *scenario_find(const char *name, Error *error);
