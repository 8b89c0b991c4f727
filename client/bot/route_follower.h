// Follows a route from whatever state the pawn is in, even if something else has been driving it.
// The route is kept while the pawn can walk back to it, since planning is what costs time.
#pragma once

#include "client/bot/seat_navigation.h"

typedef struct Destination {
    Bounds bounds; // guides the search
    // Whether the route may end with a straight walk from that position, and where that walk ends.
    bool (*find_end)(const void *object, Terrain *terrain, Vec3 position_cm, Vec3 *end_cm);
    const void *object;
    const Bounds *avoid;
    size_t avoid_count;
    double reach_cm; // from which the pawn can act on it
} Destination;

#define UNYIELDING_MAX 4

// A zeroed one is ready.
typedef struct RouteFollower {
    Navigator navigator;
    const Scene *scene; // while it plans
    Vec3 planned_for_cm;
    // The latest bodies that it has been stuck on, such as a door that is wide open.
    ActorId unyielding[UNYIELDING_MAX];
    size_t unyielding_count; // so far: the oldest body is overwritten
} RouteFollower;

void route_follower_free(RouteFollower *follower);
void route_follower_unshare(RouteFollower *follower);

// The next route leads somewhere else.
void route_follower_reset(RouteFollower *follower);

// Call once for each action. `was_obeyed` is whether the pawn made the previous move, as otherwise
// a lack of progress says nothing about the route. `ahead_cm` is the place to look toward.
Steering route_follower_steer(RouteFollower *follower, const NavState *state,
                              const Destination *destination, bool was_obeyed, double throttle);

// Whether it is at the end of a route that reaches the destination.
static inline bool route_follower_has_arrived(const RouteFollower *follower)
{
    return navigator_has_arrived(&follower->navigator) && follower->navigator.reaches_goal;
}

// Whether it has just given its route up, for lack of progress. The next call plans another.
static inline bool route_follower_is_stuck(const RouteFollower *follower)
{
    return !follower->navigator.has_route && follower->navigator.stalled_frames > 0;
}

// Whether the pawn's body stays that far from all that the destination avoids, on a straight walk.
bool destination_allows(const Destination *destination, Vec3 from_cm, Vec3 to_cm, double gap_cm);
