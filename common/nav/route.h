// Pathfinding: a route through the world, and the search for one. Positions are of the pawn's
// centre.
#pragma once

#include "common/nav/movers.h"
#include "common/nav/nav_links.h"

// The first waypoint is the start.
typedef Array(Waypoint) Route;

typedef struct PathQuery {
    const Bounds *goal; // to touch; or NULL
    int nodes_max;      // to expand

    // If the goal is not reached, the route leads to the position that this scores highest.
    // `cost_cm` is the length of the route there, plus the costs of jumps and risks.
    // NULL scores by nearness to the goal.
    double (*score_cm)(const void *object, Vec3 position_cm, double cost_cm);
    const void *object; // for both functions

    // If set, the route ends at the first position on the ground that this accepts, and `goal` only
    // guides the search. It is asked about each node, so make its cheapest test first.
    bool (*is_goal)(const void *object, Vec3 position_cm);
    double reach_cm; // how much further from `goal` than a touch those positions may be

    // The route keeps the pawn's body `clearance_cm` from each of these if it can. It touches one
    // only if there is no other way to a goal. The array need not outlast the search.
    const Bounds *avoid;
    size_t avoid_count;
    double clearance_cm;
} PathQuery;

// The world as a search sees it.
typedef struct SearchContext {
    Terrain *terrain; // without the active movers, which are waited for
    const Movers *movers;
    Vec3 origin_cm;    // of the grid. While it stays the same, searches repeat each other's walks.
    double spacing_cm; // of the grid
    Array(Vec3) stuck_positions_cm; // where the bot has been stuck
    // For tight places: smoothing checks each segment that it changes, and no corner is cut.
    bool is_careful;
} SearchContext;

typedef struct SearchResult {
    bool reaches_goal;
    bool is_exhaustive; // it has tried every move, and did not stop at `nodes_max`
    size_t node_count, wall_count;
} SearchResult;

// Replaces the route.
SearchResult route_search(Route *route, const SearchContext *context, Waypoint start,
                          const PathQuery *query);

// Moves the route away from walls and ledges, and straightens it.
void route_smooth(Route *route, const SearchContext *context, const PathQuery *query);
