// A way through the world, and the search for one. Places are those of the pawn's centre.
#pragma once

#include "client/bot/movers.h"

typedef enum MoveType {
    MOVE_TYPE_WALK,
    MOVE_TYPE_DROP, // off a ledge
    MOVE_TYPE_JUMP,
    MOVE_TYPE_RIDE, // from one of a platform's stops to another
} MoveType;

typedef struct Waypoint {
    Vec3 place_cm;
    MoveType move_type; // from the one before
    int mover, stop;    // of the platform that it is on, or -1
} Waypoint;

// The first waypoint is the start.
typedef Array(Waypoint) Route;

typedef struct PathQuery {
    const Bounds *goal;    // to touch; or NULL
    const Bounds *shunned; // to keep clear of; or NULL
    int places_max;        // to look at

    // Short of the goal, the route leads to the place that this rates highest. `cost_cm` is the
    // length of the way there, and more for jumps and risks.
    double (*rate_cm)(const void *object, Vec3 place_cm, double cost_cm);
    const void *object;
} PathQuery;

// What a search goes by.
typedef struct SearchContext {
    SimtraceTerrain *terrain; // without the active movers, which are waited for
    const Movers *movers;
    double spacing_cm;       // of the places that are tried
    Array(Vec3) troubles_cm; // where the bot has been stuck
} SearchContext;

// What it is worth, in centimetres of walking, to keep out of that place: a platform may come down
// on it, the bot has been stuck there, or it is shunned.
double route_risk_cm(const SearchContext *survey, const PathQuery *query, Vec3 place_cm);

// Replaces the route. Returns whether it reaches the goal.
bool route_search(Route *route, const SearchContext *survey, Waypoint start,
                  const PathQuery *query);

// Moves the route away from walls and ledges, and straightens it.
void route_smooth(Route *route, const SearchContext *survey, const PathQuery *query);
