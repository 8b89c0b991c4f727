// Finds where a scene's obstacles have changed, so that a planner can keep what it has learnt of
// all other places. Characters' routes rest on it, so a change to its results needs a rule in
// common/model/versions.h.
#pragma once

#include "common/scene/scene.h"

typedef struct Obstacle {
    ActorId id;
    Bounds bounds;
    Quat rotation;
} Obstacle;

// A zeroed one has seen none.
typedef struct Obstacles {
    Array(Obstacle) list, earlier; // by rising id
    Array(Bounds) changes;         // where one has come or gone, by the latest update
} Obstacles;

typedef bool ObstacleFilter(const void *object, const Actor *actor);

// Compares the actors that the filter accepts with those of the last update. Beyond a few changes,
// the rest share one box.
void obstacles_update(Obstacles *obstacles, const Scene *scene, ObstacleFilter *accepts,
                      const void *object);
// Whether any change overlaps those bounds.
bool obstacles_changed_in(const Obstacles *obstacles, Bounds bounds);
void obstacles_free(Obstacles *obstacles);
size_t obstacles_unshare(Obstacles *obstacles);
