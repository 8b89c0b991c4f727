// A bounding volume hierarchy over a scene's actors: the broad phase for many searches at once.
#pragma once

#include "common/scene/scene.h"

// A zeroed one holds no actor.
typedef struct ActorTree {
    Array(Bounds) nodes;   // a binary heap from index 1, whose second half is the leaves
    Array(ActorId) actors; // by leaf
    Array(int32_t) leaves; // by slot
} ActorTree;

// Replaces its contents with the actors that the scene now has. Clear it before any is removed.
void actor_tree_build(ActorTree *tree, const Scene *scene);
void actor_tree_clear(ActorTree *tree);
void actor_tree_free(ActorTree *tree);
// Call it whenever an actor's bounds change, with bounds that hold its own.
void actor_tree_refit(ActorTree *tree, const Scene *scene, ActorId id, Bounds bounds);

// Visits, in no particular order, the actors in the tree whose bounds overlap the reach. It stops
// when the visitor returns false.
typedef bool ActorVisitor(void *object, ActorId id);
void actor_tree_query(const ActorTree *tree, const Bounds *reach, ActorVisitor *visit,
                      void *object);
