#include "client/bot/bot_waypoints.h"

#include "common/base/memory.h"

#define WAYPOINT_REACH_CM 70.0
#define SLALOM_SWING_CM 270.0 // from a block's centre, across the corridor
#define GATE_APPROACH_CM 170.0

#define JUMP_LOOKAHEAD_CM 190.0
#define KNEE_CM (-60.0) // from the body's centre
#define CHEST_CM 20.0

#define AIM_TOLERANCE_DEG 0.5
#define AIM_THROTTLE 0.3  // of its top speed
#define AIM_STOP_CM 250.0 // this near the target, it stands still until it has fired

static bool find_bounds(const SimtraceSeat *seat, const char *name, Bounds *bounds)
{
    SimtraceActor actor;
    if (!simtrace_actor(seat, simtrace_find_actor(seat, name), &actor))
        return false;
    *bounds = actor_bounds(&actor);
    return true;
}

static void add_waypoint(WaypointBot *bot, double x_cm, double y_cm)
{
    bot->waypoints_cm[bot->waypoint_count++] = (Vec3){x_cm, y_cm, 0};
}

static void plan_route(WaypointBot *bot, const SimtraceSeat *seat)
{
    static const char *const BLOCKS[] = {"slalom_1", "slalom_2", "slalom_3"};
    Bounds piece, right;
    for (size_t i = 0; i < COUNT_OF(BLOCKS); i++) {
        if (find_bounds(seat, BLOCKS[i], &piece)) {
            Vec3 centre = bounds_centre(piece);
            add_waypoint(bot, centre.x, centre.y + (centre.y > 0 ? -1 : 1) * SLALOM_SWING_CM);
        }
    }
    if (find_bounds(seat, "hurdle", &piece))
        add_waypoint(bot, piece.min.x, bounds_centre(piece).y);
    if (find_bounds(seat, "gate_left", &piece) && find_bounds(seat, "gate_right", &right)) {
        double gap_y_cm = (piece.max.y + right.min.y) / 2;
        add_waypoint(bot, piece.min.x - GATE_APPROACH_CM, gap_y_cm);
        add_waypoint(bot, piece.max.x + WAYPOINT_REACH_CM, gap_y_cm);
        bot->aim_from_x_cm = piece.max.x;
    }
    SimtraceVec3 goal_cm = simtrace_goal_cm(seat);
    add_waypoint(bot, goal_cm.x, goal_cm.y);
}

void waypoint_bot_start(WaypointBot *bot, const SimtraceSeat *seat, ActionNoise *action_noise)
{
    *bot = (WaypointBot){0};
    plan_route(bot, seat);
    Bounds target;
    // In a branch, the parent may have dealt with it.
    bot->has_fired =
        !find_bounds(seat, "target_alpha", &target) ||
        simtrace_seat_state(seat)->last_shot_actor == simtrace_find_actor(seat, "target_alpha");
    if (!bot->has_fired)
        bot->aim_cm = vec3_add(bounds_centre(target), action_noise_aim_error_cm(action_noise));
}

// Chosen by position alone, so that a bot that has strayed backward picks its route up again.
static double heading_deg(const WaypointBot *bot, Vec3 position_cm)
{
    int next = 0;
    while (next < bot->waypoint_count - 1 &&
           bot->waypoints_cm[next].x < position_cm.x + WAYPOINT_REACH_CM)
        next++;
    Vec3 offset = vec3_sub(bot->waypoints_cm[next], position_cm);
    return atan2_deg(offset.y, offset.x);
}

static bool is_blocked(const SimtraceSeat *seat, SimtraceVec3 from_cm, double height_cm,
                       SinCos direction)
{
    from_cm.z += height_cm;
    SimtraceVec3 to_cm = {from_cm.x + direction.cos * JUMP_LOOKAHEAD_CM,
                          from_cm.y + direction.sin * JUMP_LOOKAHEAD_CM, from_cm.z};
    return simtrace_raycast(seat, SIMTRACE_RAY_BODY, from_cm, to_cm, NULL) >= 0;
}

static void walk(const SimtraceSeat *seat, const SimtraceState *state, double direction_deg,
                 double throttle, SimtraceAction *action)
{
    SinCos relative = sin_cos_deg(direction_deg - state->yaw_deg),
           direction = sin_cos_deg(direction_deg);
    action->move_forward = (float)(relative.cos * throttle);
    action->move_right = (float)(relative.sin * throttle);
    action->jump = state->grounded && is_blocked(seat, state->position_cm, KNEE_CM, direction) &&
                   !is_blocked(seat, state->position_cm, CHEST_CM, direction);
}

static void aim_and_fire(WaypointBot *bot, const SimtraceState *state, SimtraceAction *action)
{
    Vec3 offset = vec3_sub(bot->aim_cm, vec3_from_public(state->eye_cm));
    double off_deg = pawn_control_look(state, facing_along(offset), action);
    action->fire = bot->has_fired = off_deg < AIM_TOLERANCE_DEG;
}

SimtraceAction waypoint_bot_decide(WaypointBot *bot, const SimtraceSeat *seat,
                                   const SimtraceState *state, const ActionNoise *action_noise)
{
    Vec3 position_cm = vec3_from_public(state->position_cm);
    double direction_deg = heading_deg(bot, position_cm) + action_noise->wander_deg;
    bool aiming = !bot->has_fired && position_cm.x > bot->aim_from_x_cm;
    bool pausing = action_noise->pause_frames > 0;

    SimtraceAction action = {0};
    if (!pausing && !(aiming && position_cm.x > bot->aim_cm.x - AIM_STOP_CM))
        walk(seat, state, direction_deg, aiming ? AIM_THROTTLE : 1, &action);
    if (aiming)
        aim_and_fire(bot, state, &action);
    else
        pawn_control_look(state,
                          (Facing){action_noise->wander_deg / 10,
                                   direction_deg + (pausing ? action_noise->glance_deg : 0)},
                          &action);
    return action;
}
