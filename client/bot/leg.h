// One frame on the way from one waypoint to the next. It is for the navigator's own use.
#pragma once

#include "client/bot/navigator.h"

// From a waypoint, which then counts as reached.
#define REACH_CM 50.0
#define CLOSE_REACH_CM 15.0

typedef struct Leg {
    const SimtraceState *state;
    Vec3 position_cm;
    const Waypoint *from, *to;
} Leg;

void navigator_head_for(Navigator *navigator, size_t next);

// Each steers along one kind of leg, and at its end heads for the next.
Steering leg_walk(Navigator *navigator, const SimtraceSeat *seat, const Leg *leg, double pace);
Steering leg_jump(Navigator *navigator, const Leg *leg);
Steering leg_board(Navigator *navigator, const Leg *leg);
Steering leg_ride(Navigator *navigator, const Leg *leg);
Steering leg_alight(Navigator *navigator, const Leg *leg);

// What those share.

Vec3 leg_toward(const Leg *leg, Vec3 target_cm, double pace);
Vec3 leg_stop_at(const Leg *leg, Vec3 target_cm, double pace);
bool leg_is_poised(const Leg *leg);
Steering leg_fly(const Navigator *navigator, const Leg *leg);

// Call one on each frame of moving or of waiting. They give up if that goes on too long.
void leg_expect_headway(Navigator *navigator, const Leg *leg, Vec3 target_cm);
void leg_be_patient(Navigator *navigator, const Leg *leg);
void leg_give_up(Navigator *navigator, const Leg *leg);
