// The navigation grid that a world's characters and World:FindPath share: where a pawn can walk,
// without jumping or dropping. It is filled lazily, by trial walks, and forgets the places where an
// obstacle changes. Positions are of a pawn's centre.
//
// This is simulation. Recordings depend on every result and on the count of work, so a change to
// either needs a rule in common/model/versions.h.
#pragma once

#include "common/base/map.h"
#include "common/nav/obstacles.h"
#include "common/nav/walk.h"

// Any gap that is this much wider than a pawn has a line of nodes through it.
#define NAV_GRID_CELL_CM 40.0
#define NAV_GRID_DIRECTIONS 8
#define NAV_NODE_NONE (-1)

typedef struct NavNode {
    Vec3 position_cm; // the cell's middle, or as near to it as a walk has come
    int32_t links[NAV_GRID_DIRECTIONS];
    bool is_outdated; // the next walk into its cell gives it a new position
} NavNode;

// A zeroed one is empty. Call nav_grid_update before any other use, and after the scene changes.
typedef struct NavGrid {
    const Scene *scene;
    Array(NavNode) nodes;
    Map cells; // to the index of a node, plus 1
    Obstacles obstacles;
    int32_t change_count; // of updates that changed a node
    int64_t work;         // in all, in the units of a script's budget

    Scene near; // the obstacles around `near_cm`
    Vec3 near_cm;
    int64_t near_work; // of one leg of a walk there, or 0 if `near` is out of date
} NavGrid;

void nav_grid_free(NavGrid *grid);
size_t nav_grid_unshare(NavGrid *grid);
void nav_grid_update(NavGrid *grid, const Scene *scene);

// Whether routes go round it. They go through doors and light bodies, which give way.
bool nav_is_obstacle(const Actor *actor);

// Among the obstacles alone.
TerrainWalk nav_grid_walk(NavGrid *grid, Vec3 from_cm, Vec3 to_cm);
// Whether that walk arrives, on firm ground and without meeting a wall.
bool nav_grid_is_straight(NavGrid *grid, Vec3 from_cm, Vec3 to_cm);
// Whether no obstacle but `ignored` is on the line. It needs no update, and only adds to the work.
bool nav_has_line(NavGrid *grid, const Scene *scene, Vec3 from_cm, Vec3 to_cm, ActorId ignored);

// The node that a pawn at or near that position can step to, or NAV_NODE_NONE.
int32_t nav_grid_node_at(NavGrid *grid, Vec3 position_cm);
// The node that a walk in that direction leads to, or NAV_NODE_NONE. Both may move `nodes`.
int32_t nav_grid_link(NavGrid *grid, int32_t node, int direction);
