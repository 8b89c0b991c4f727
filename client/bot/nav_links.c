#include "client/bot/nav_links.h"

#include <stddef.h>

#define JUMP_HEIGHT_CM 130.0
#define JUMP_LENGTH_CM 480.0
#define JUMP_DEPTH_CM 300.0
#define PROBE_CM 60.0

// From a platform's edge to the centre of a pawn on the ground beside it.
#define GAP_MIN_CM (PAWN_CONTROL_RADIUS_CM + 10)
#define GAP_WALK_MAX_CM 130.0
#define GAP_JUMP_MAX_CM 230.0
#define GAP_JUMP_HEIGHT_CM 100.0
#define EDGE_SUPPORT_CM 25.0 // this near its edge, a platform supports the pawn

bool nav_link_fall(SimtraceTerrain *terrain, Vec3 from_cm, double depth_cm, Vec3 *landing_cm)
{
    SimtraceVec3 end_cm;
    if (simtrace_terrain_sweep(terrain, vec3_to_public(from_cm),
                               vec3_to_public(raised(from_cm, -depth_cm)), &end_cm))
        return false;
    SimtraceWalk stand = simtrace_terrain_walk(terrain, end_cm, end_cm);
    *landing_cm = vec3_from_public(stand.end_cm);
    return stand.grounded && !stand.on_edge;
}

bool nav_link_jump(SimtraceTerrain *terrain, Vec3 from_cm, Vec3 direction, Vec3 *landing_cm)
{
    SimtraceVec3 top_cm;
    simtrace_terrain_sweep(terrain, vec3_to_public(from_cm),
                           vec3_to_public(raised(from_cm, JUMP_HEIGHT_CM)), &top_cm);
    for (int probes = 1; probes * PROBE_CM <= JUMP_LENGTH_CM; probes++) {
        Vec3 over_cm = vec3_along(vec3_from_public(top_cm), direction, PROBE_CM);
        if (!simtrace_terrain_sweep(terrain, top_cm, vec3_to_public(over_cm), &top_cm))
            return false;
        if (nav_link_fall(terrain, over_cm, JUMP_HEIGHT_CM + JUMP_DEPTH_CM, landing_cm))
            return true;
    }
    return false;
}

bool nav_link_board(SimtraceTerrain *terrain, Vec3 ground_cm, Bounds top, MoveType *move_type)
{
    Vec3 edge_cm = nearest_in(top, ground_cm), middle_cm = bounds_centre(top);
    double gap_cm = horizontal_distance(ground_cm, edge_cm),
           height_cm = fabs(edge_cm.z - ground_cm.z);
    if (gap_cm < GAP_MIN_CM || gap_cm > GAP_JUMP_MAX_CM || height_cm > GAP_JUMP_HEIGHT_CM)
        return false;
    double over_cm = greater(ground_cm.z, middle_cm.z) + 1;
    if (!simtrace_terrain_sweep(terrain, (SimtraceVec3){ground_cm.x, ground_cm.y, over_cm},
                                (SimtraceVec3){middle_cm.x, middle_cm.y, over_cm}, NULL))
        return false;

    Vec3 supported_cm =
        vec3_along(ground_cm, vec3_sub(edge_cm, ground_cm), 1 - EDGE_SUPPORT_CM / gap_cm);
    bool is_a_walk =
        gap_cm <= GAP_WALK_MAX_CM && height_cm < PAWN_CONTROL_STEP_CM &&
        simtrace_terrain_walk(terrain, vec3_to_public(ground_cm), vec3_to_public(supported_cm))
            .grounded;
    *move_type = is_a_walk ? MOVE_TYPE_WALK : MOVE_TYPE_JUMP;
    return true;
}

bool nav_link_dismount(SimtraceTerrain *terrain, Bounds top, Vec3 direction, Waypoint *landing)
{
    Vec3 half_cm = bounds_half_size(top);
    Vec3 edge_cm =
        nearest_in(top, vec3_along(bounds_centre(top), direction, 2 * (half_cm.x + half_cm.y)));
    *landing = (Waypoint){.mover = -1, .stop = -1};
    for (int probes = 1; probes * PROBE_CM + EDGE_SUPPORT_CM <= GAP_JUMP_MAX_CM; probes++) {
        Vec3 over_cm = vec3_along(edge_cm, direction, probes * PROBE_CM + EDGE_SUPPORT_CM);
        // From just above the platform first, in case of a low roof.
        for (int rises = 0; rises < 2; rises++) {
            double rise_cm = rises ? GAP_JUMP_HEIGHT_CM : PAWN_CONTROL_STEP_CM / 2;
            if (nav_link_fall(terrain, raised(over_cm, rise_cm), rise_cm + GAP_JUMP_HEIGHT_CM,
                              &landing->position_cm) &&
                nav_link_board(terrain, landing->position_cm, top, &landing->move_type))
                return true;
        }
    }
    return false;
}

// Jumps

#define JUMP_SPEED_CM_S 520.0
#define GRAVITY_CM_S2 980.0
#define AIR_GAIN_CM_S 41.0  // the most speed that one frame in the air adds
#define FLIGHT_FRACTION 0.7 // of the flight, after which the pawn should be over its landing
#define TIME_MIN_S 0.1
#define FLIGHT_MAX_FRAMES 60
#define MISS_CM 30.0

Vec3 jump_steer(const SimtraceState *state, Vec3 landing_cm)
{
    Vec3 offset_cm = vec3_sub(landing_cm, vec3_from_public(state->position_cm));
    double rise_cm_s = state->grounded ? JUMP_SPEED_CM_S : state->velocity_cm_s.z;
    double fall_cm_s = sqrt(greater(rise_cm_s * rise_cm_s - 2 * GRAVITY_CM_S2 * offset_cm.z, 0));
    double time_s = greater(FLIGHT_FRACTION * (rise_cm_s + fall_cm_s) / GRAVITY_CM_S2, TIME_MIN_S);
    Vec3 wanted_cm_s =
        vec3_limit(vec3_scale(vec3_flat(offset_cm), 1 / time_s), PAWN_CONTROL_SPEED_CM_S);
    Vec3 error_cm_s = vec3_sub(wanted_cm_s, vec3_flat(vec3_from_public(state->velocity_cm_s)));
    return vec3_limit(vec3_scale(error_cm_s, 1 / AIR_GAIN_CM_S), 1);
}

bool jump_lands(SimtraceTerrain *terrain, SimtraceState state, Vec3 landing_cm)
{
    for (int frame = 0; frame < FLIGHT_MAX_FRAMES && (frame == 0 || !state.grounded); frame++) {
        SimtraceAction action = {.jump = frame == 0};
        pawn_control_move(&state, jump_steer(&state, landing_cm), &action);
        simtrace_terrain_step(terrain, &state, &action);
    }
    return state.grounded &&
           vec3_distance(vec3_from_public(state.position_cm), landing_cm) < MISS_CM;
}
