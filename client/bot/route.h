// Pathfinding: a route through the world, and the search for one. Positions are of the pawn's
// centre.
#pragma once

#include "client/bot/movers.h"
#include "client/bot/nav_links.h"

// The first waypoint is the start.
typedef Array(Waypoint) Route;

typedef struct PathQuery {
    const Bounds *goal;  // to touch; or NULL
    const Bounds *avoid; // to keep clear of; or NULL
    int nodes_max;       // to expand

    // If the goal is not reached, the route leads to the position that this scores highest.
    // `cost_cm` is the length of the route there, plus the costs of jumps and risks.
    double (*score_cm)(const void *object, Vec3 position_cm, double cost_cm);
    const void *object;
} PathQuery;

// The world as a search sees it.
typedef struct SearchContext {
    SimtraceTerrain *terrain; // without the active movers, which are waited for
    const Movers *movers;
    double spacing_cm;              // of the grid
    Array(Vec3) stuck_positions_cm; // where the bot has been stuck
} SearchContext;

// Replaces the route. Returns whether it reaches the goal.
bool route_search(Route *route, const SearchContext *context, Waypoint start,
                  const PathQuery *query);

// Moves the route away from walls and ledges, and straightens it.
void route_smooth(Route *route, const SearchContext *context, const PathQuery *query);
