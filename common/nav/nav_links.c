#include "common/nav/nav_links.h"

#include <stddef.h>

#define JUMP_HEIGHT_CM 130.0
#define JUMP_LENGTH_CM 480.0
#define JUMP_DEPTH_CM 300.0
#define PROBE_CM 60.0

// From a platform's edge to the centre of a pawn on the ground beside it.
#define GAP_MIN_CM (CAPSULE_RADIUS_CM + 10)
#define GAP_WALK_MAX_CM 130.0
#define GAP_JUMP_MAX_CM 230.0
#define GAP_JUMP_HEIGHT_CM 100.0
#define EDGE_SUPPORT_CM 25.0 // this near its edge, a platform supports the pawn

bool nav_link_fall(Terrain *terrain, Vec3 from_cm, double depth_cm, Vec3 *landing_cm)
{
    Vec3 end_cm;
    if (terrain_sweep(terrain, from_cm, raised(from_cm, -depth_cm), &end_cm))
        return false;
    TerrainWalk stand = terrain_walk(terrain, end_cm, end_cm);
    *landing_cm = stand.end_cm;
    return stand.grounded && !stand.on_edge;
}

bool nav_link_jump(Terrain *terrain, Vec3 from_cm, Vec3 direction, Vec3 *landing_cm)
{
    Vec3 top_cm;
    terrain_sweep(terrain, from_cm, raised(from_cm, JUMP_HEIGHT_CM), &top_cm);
    for (int probes = 1; probes * PROBE_CM <= JUMP_LENGTH_CM; probes++) {
        Vec3 over_cm = vec3_along(top_cm, direction, PROBE_CM);
        if (!terrain_sweep(terrain, top_cm, over_cm, &top_cm))
            return false;
        if (nav_link_fall(terrain, over_cm, JUMP_HEIGHT_CM + JUMP_DEPTH_CM, landing_cm))
            return true;
    }
    return false;
}

bool nav_link_board(Terrain *terrain, Vec3 ground_cm, Bounds top, MoveType *move_type)
{
    Vec3 edge_cm = nearest_in(top, ground_cm), middle_cm = bounds_centre(top);
    double gap_cm = horizontal_distance(ground_cm, edge_cm),
           height_cm = fabs(edge_cm.z - ground_cm.z);
    if (gap_cm < GAP_MIN_CM || gap_cm > GAP_JUMP_MAX_CM || height_cm > GAP_JUMP_HEIGHT_CM)
        return false;
    double over_cm = greater(ground_cm.z, middle_cm.z) + 1;
    if (!terrain_sweep(terrain, (Vec3){ground_cm.x, ground_cm.y, over_cm},
                       (Vec3){middle_cm.x, middle_cm.y, over_cm}, NULL))
        return false;

    Vec3 supported_cm =
        vec3_along(ground_cm, vec3_sub(edge_cm, ground_cm), 1 - EDGE_SUPPORT_CM / gap_cm);
    bool is_a_walk = gap_cm <= GAP_WALK_MAX_CM && height_cm < STEP_HEIGHT_CM &&
                     terrain_walk(terrain, ground_cm, supported_cm).grounded;
    *move_type = is_a_walk ? MOVE_TYPE_WALK : MOVE_TYPE_JUMP;
    return true;
}

bool nav_link_dismount(Terrain *terrain, Bounds top, Vec3 direction, Waypoint *landing)
{
    Vec3 half_cm = bounds_half_size(top);
    Vec3 edge_cm =
        nearest_in(top, vec3_along(bounds_centre(top), direction, 2 * (half_cm.x + half_cm.y)));
    *landing = (Waypoint){.mover = -1, .stop = -1};
    for (int probes = 1; probes * PROBE_CM + EDGE_SUPPORT_CM <= GAP_JUMP_MAX_CM; probes++) {
        Vec3 over_cm = vec3_along(edge_cm, direction, probes * PROBE_CM + EDGE_SUPPORT_CM);
        // From just above the platform first, in case of a low roof.
        for (int rises = 0; rises < 2; rises++) {
            double rise_cm = rises ? GAP_JUMP_HEIGHT_CM : STEP_HEIGHT_CM / 2;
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

Vec3 jump_steer(const PawnState *state, Vec3 landing_cm)
{
    Vec3 offset_cm = vec3_sub(landing_cm, state->position_cm);
    double rise_cm_s = state->grounded ? JUMP_SPEED_CM_S : state->velocity_cm_s.z;
    double fall_cm_s = sqrt(greater(rise_cm_s * rise_cm_s - 2 * GRAVITY_CM_S2 * offset_cm.z, 0));
    double time_s = greater(FLIGHT_FRACTION * (rise_cm_s + fall_cm_s) / GRAVITY_CM_S2, TIME_MIN_S);
    Vec3 wanted_cm_s = vec3_limit(vec3_scale(vec3_flat(offset_cm), 1 / time_s), TOP_SPEED_CM_S);
    Vec3 error_cm_s = vec3_sub(wanted_cm_s, vec3_flat(state->velocity_cm_s));
    return vec3_limit(vec3_scale(error_cm_s, 1 / AIR_GAIN_CM_S), 1);
}

bool jump_lands(Terrain *terrain, PawnState state, Vec3 landing_cm)
{
    state.yaw_deg = 0; // so that an action's axes are the world's
    for (int frame = 0; frame < FLIGHT_MAX_FRAMES && (frame == 0 || !state.grounded); frame++) {
        Vec3 move = jump_steer(&state, landing_cm);
        Action action = {
            .move_forward = (float)move.x, .move_right = (float)move.y, .jump = frame == 0};
        terrain_step(terrain, &state, &action);
    }
    return state.grounded && vec3_distance(state.position_cm, landing_cm) < MISS_CM;
}
