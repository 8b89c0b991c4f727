// A* over the navigation grid, which can be spread over frames. Like the grid, this is simulation:
// a change to its results or its count of work needs a rule in common/model/versions.h.
#pragma once

#include "common/nav/nav_grid.h"
#include "common/nav/open_list.h"

// A search gives up after this many cells: 4,000 square metres.
#define GRID_SEARCH_NODES_MAX 25000

typedef struct NavGoal {
    Bounds bounds;    // of an actor, or the point where a pawn's centre would be
    double within_cm; // on the level, from the centre to the bounds, with a clear line
    ActorId actor;    // which does not block that line; or ACTOR_NONE
    bool flees;       // the goal is to be at least `within_cm` away
} NavGoal;

bool nav_goal_is_met(const NavGoal *goal, NavGrid *grid, const Scene *scene, Vec3 position_cm);
// Whether a straight walk meets the goal, and then where.
bool nav_goal_is_straight_ahead(const NavGoal *goal, NavGrid *grid, Vec3 from_cm, Vec3 *end_cm);

typedef Array(Vec3) NavPath;

typedef struct GridVisit {
    uint32_t search; // the number of the last that reached the node
    int32_t parent;
    float cost_cm;
    bool is_closed;
} GridVisit;

// A zeroed one is ready, and can be used for one search after another.
typedef struct GridSearch {
    NavGoal goal;
    uint32_t number;
    Array(GridVisit) visits; // by node
    OpenList open_list;
    int32_t closed_count, best;
    double best_left_cm;
    bool has_arrived;
    Vec3 end_cm; // where it has
} GridSearch;

void grid_search_free(GridSearch *search);
size_t grid_search_unshare(GridSearch *search);

void grid_search_start(GridSearch *search, NavGrid *grid, Vec3 from_cm, const NavGoal *goal);
// Goes on until the grid's work has passed the limit. Returns whether the search has ended.
bool grid_search_continue(GridSearch *search, NavGrid *grid, int64_t work_max);
// Replaces the path with the cells that lead to the goal, or else as near to it as any do.
void grid_search_trace(const GridSearch *search, const NavGrid *grid, NavPath *path);

// String pulling: the index of a far point of the path, from `next` on, that a straight walk
// reaches; or `next`.
size_t nav_path_skip_ahead(const NavPath *path, size_t next, NavGrid *grid, Vec3 from_cm);
