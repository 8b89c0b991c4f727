// Path planning and following for one pawn: it plans a route, follows it, waits for movers, and
// notices when it is stuck. Where to look is left to the bot. Each frame:
//
//     movers_update(&navigator->movers, ...);
//     if (navigator_needs_route(navigator, state) || the bot has a new query)
//         navigator_plan(navigator, state, &query);
//     Steering steering = navigator_steer(navigator, state, throttle);
#pragma once

#include "common/nav/route.h"

typedef bool BodyFilter(const void *object, const Actor *body);

// A zeroed one is ready.
typedef struct Navigator {
    BodyFilter *pushes_body; // routes lead through the rigid bodies that it accepts; or NULL
    const void *filter_object;
    Movers movers;
    SearchContext context;
    Route route;
    size_t next; // the waypoint that it is heading for
    bool has_route, reaches_goal;

    // The latest full search found no route to `failed_goal`. Until a solid changes or the pawn is
    // teleported, plans for that goal only look nearby.
    bool has_no_route;
    Bounds failed_goal;
    SearchResult failure;
    Vec3 steered_from_cm;

    int32_t planned_frame, planned_change_count;
    int failed_plans;  // in a row
    double nearest_cm; // that it has come to the next waypoint
    int stalled_frames, waited_frames;
    bool has_jumped;
} Navigator;

typedef struct Steering {
    Vec3 move; // along the world's axes; a length of 1 is top speed
    bool jump;
    bool is_precise; // any change to the move could make the pawn fall
    Vec3 ahead_cm;   // a place a little further on, to look toward
} Steering;

void navigator_free(Navigator *navigator);
// As in common/base/unshare.h. `filter_object` is left to its owner.
void navigator_unshare(Navigator *navigator);

// Whether it has none, is stuck, or has seen something move that may give a better one. It is false
// while the pawn is in the air.
bool navigator_needs_route(const Navigator *navigator, const NavState *state);

void navigator_plan(Navigator *navigator, const NavState *state, const PathQuery *query);

// Starts afresh on the segment that ends at that waypoint.
void navigator_head_for(Navigator *navigator, size_t next);

static inline bool navigator_has_arrived(const Navigator *navigator)
{
    return navigator->has_route && navigator->next >= navigator->route.count;
}

// For a door or a platform, or on one.
static inline bool navigator_is_waiting(const Navigator *navigator)
{
    return navigator->waited_frames > 0;
}

// `throttle` is the fraction of top speed to walk at. Precise moves ignore it.
Steering navigator_steer(Navigator *navigator, const NavState *state, double throttle);
