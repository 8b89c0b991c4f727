// The bot for `range`, which knows that course's actors by name.
#pragma once

#include "client/bot/action_noise.h"
#include "client/bot/pawn_control.h"

#define WAYPOINTS_MAX 8

typedef struct WaypointBot {
    Vec3 waypoints_cm[WAYPOINTS_MAX]; // in the order of their X; the last is the goal
    int waypoint_count;
    double aim_from_x_cm;
    Vec3 aim_cm; // at the target, give or take the noise
    bool has_fired;
} WaypointBot;

void waypoint_bot_start(WaypointBot *bot, const SimtraceSeat *seat, ActionNoise *action_noise);

SimtraceAction waypoint_bot_decide(WaypointBot *bot, const SimtraceSeat *seat,
                                   const SimtraceState *state, const ActionNoise *action_noise);
