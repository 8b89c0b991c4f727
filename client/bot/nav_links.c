#include "client/bot/nav_links.h"

#define JUMP_HEIGHT_CM 130.0
#define JUMP_LENGTH_CM 480.0
#define JUMP_DEPTH_CM 300.0
#define PROBE_CM 60.0

// From a deck's edge to the centre of a pawn on the shore.
#define SHORE_MIN_CM (PAWN_CONTROL_RADIUS_CM + 10)
#define SHORE_WALK_CM 130.0
#define SHORE_JUMP_CM 230.0
#define SHORE_JUMP_HEIGHT_CM 100.0
#define STRADDLE_CM 25.0 // this near a deck, it bears the pawn

bool nav_link_fall(SimtraceTerrain *terrain, Vec3 from_cm, double depth_cm, Vec3 *landing_cm)
{
    SimtraceVec3 end_cm;
    if (simtrace_terrain_sweep(terrain, public_vec3(from_cm),
                               public_vec3(raised(from_cm, -depth_cm)), &end_cm))
        return false;
    SimtraceWalk stand = simtrace_terrain_walk(terrain, end_cm, end_cm);
    *landing_cm = own_vec3(stand.end_cm);
    return stand.grounded && !stand.on_edge;
}

bool nav_link_beyond(SimtraceTerrain *terrain, Vec3 from_cm, Vec3 way, Vec3 *landing_cm)
{
    SimtraceVec3 top_cm;
    simtrace_terrain_sweep(terrain, public_vec3(from_cm),
                           public_vec3(raised(from_cm, JUMP_HEIGHT_CM)), &top_cm);
    for (int probes = 1; probes * PROBE_CM <= JUMP_LENGTH_CM; probes++) {
        Vec3 over_cm = vec3_along(own_vec3(top_cm), way, PROBE_CM);
        if (!simtrace_terrain_sweep(terrain, top_cm, public_vec3(over_cm), &top_cm))
            return false;
        if (nav_link_fall(terrain, over_cm, JUMP_HEIGHT_CM + JUMP_DEPTH_CM, landing_cm))
            return true;
    }
    return false;
}

bool nav_link_dock(SimtraceTerrain *terrain, Vec3 shore_cm, Bounds deck, MoveType *move_type)
{
    Vec3 edge_cm = nearest_in(deck, shore_cm), middle_cm = bounds_centre(deck);
    double gap_cm = level_distance(shore_cm, edge_cm), height_cm = fabs(edge_cm.z - shore_cm.z);
    if (gap_cm < SHORE_MIN_CM || gap_cm > SHORE_JUMP_CM || height_cm > SHORE_JUMP_HEIGHT_CM)
        return false;
    double over_cm = greater(shore_cm.z, middle_cm.z) + 1;
    if (!simtrace_terrain_sweep(terrain, (SimtraceVec3){shore_cm.x, shore_cm.y, over_cm},
                                (SimtraceVec3){middle_cm.x, middle_cm.y, over_cm}, NULL))
        return false;

    Vec3 brink_cm = vec3_along(shore_cm, vec3_sub(edge_cm, shore_cm), 1 - STRADDLE_CM / gap_cm);
    bool is_a_walk =
        gap_cm <= SHORE_WALK_CM && height_cm < PAWN_CONTROL_STEP_CM &&
        simtrace_terrain_walk(terrain, public_vec3(shore_cm), public_vec3(brink_cm)).grounded;
    *move_type = is_a_walk ? MOVE_TYPE_WALK : MOVE_TYPE_JUMP;
    return true;
}

bool nav_link_ashore(SimtraceTerrain *terrain, Bounds deck, Vec3 way, Waypoint *shore)
{
    Vec3 half_cm = bounds_half_size(deck);
    Vec3 edge_cm =
        nearest_in(deck, vec3_along(bounds_centre(deck), way, 2 * (half_cm.x + half_cm.y)));
    *shore = (Waypoint){.mover = -1, .stop = -1};
    for (int probes = 1; probes * PROBE_CM + STRADDLE_CM <= SHORE_JUMP_CM; probes++) {
        Vec3 over_cm = vec3_along(edge_cm, way, probes * PROBE_CM + STRADDLE_CM);
        // From just above the deck first, in case of a low roof.
        for (int rises = 0; rises < 2; rises++) {
            double rise_cm = rises ? SHORE_JUMP_HEIGHT_CM : PAWN_CONTROL_STEP_CM / 2;
            if (nav_link_fall(terrain, raised(over_cm, rise_cm), rise_cm + SHORE_JUMP_HEIGHT_CM,
                              &shore->place_cm) &&
                nav_link_dock(terrain, shore->place_cm, deck, &shore->move_type))
                return true;
        }
    }
    return false;
}
