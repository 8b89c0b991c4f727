// The rule-based player of `range`. It sees only what libsimtrace shows any client, and its actions
// depend on nothing but its seed, its noise and the states that it is given.
#pragma once

#include "client/lib/simtrace.h"
#include "common/base/maths.h"
#include "common/base/random.h"

#define BOT_WAYPOINTS_MAX 8

typedef struct Bot {
    double noise; // 0..1
    Random random;

    Vec3 waypoints_cm[BOT_WAYPOINTS_MAX]; // in the order of their X; the last is the goal
    int waypoint_count;
    double aim_from_x_cm;
    Vec3 aim_cm; // at the target, give or take the noise
    bool has_fired;

    double wander_deg;
    int pause_frames;
    double glance_deg; // where it looks during a pause
} Bot;

// Plans the route, once the seat has its first state.
void bot_start(Bot *bot, const SimtraceSeat *seat, int64_t seed, double noise);

SimtraceAction bot_decide(Bot *bot, const SimtraceSeat *seat, const SimtraceState *state);
