#include "client/bot/leg.h"

#include "client/bot/leap.h"

#define BRAKING_CM 70.0
#define SKID_CORRECTION 0.7
#define POISED_CM_S 40.0

#define HEADWAY_CM 8.0
#define STALL_FRAMES 25
#define WAIT_FRAMES 900
#define TROUBLES_MAX 16
#define TROUBLE_AHEAD_CM 120.0

// The next plan will rather go round the place just ahead.
void leg_give_up(Navigator *navigator, const Leg *leg)
{
    Survey *survey = &navigator->survey;
    if (survey->troubles_cm.count == TROUBLES_MAX)
        survey->troubles_cm.count = 0;
    Vec3 ahead_cm = vec3_limit(vec3_sub(leg->to->place_cm, leg->position_cm), TROUBLE_AHEAD_CM);
    array_push(&survey->troubles_cm, vec3_add(leg->position_cm, ahead_cm));
    navigator->has_route = false;
}

void leg_expect_headway(Navigator *navigator, const Leg *leg, Vec3 target_cm)
{
    double distance_cm = vec3_distance(leg->position_cm, target_cm);
    navigator->waited_frames = 0;
    if (distance_cm < navigator->nearest_cm - HEADWAY_CM) {
        navigator->nearest_cm = distance_cm;
        navigator->stalled_frames = 0;
    } else if (++navigator->stalled_frames > STALL_FRAMES) {
        leg_give_up(navigator, leg);
    }
}

void leg_be_patient(Navigator *navigator, const Leg *leg)
{
    navigator->nearest_cm = INFINITY;
    if (++navigator->waited_frames > WAIT_FRAMES)
        leg_give_up(navigator, leg);
}

// Leans against the speed that the pawn has across its way, so that it does not swing wide.
Vec3 leg_toward(const Leg *leg, Vec3 target_cm, double pace)
{
    Vec3 way = vec3_unit(vec3_flat(vec3_sub(target_cm, leg->position_cm)));
    Vec3 speed = vec3_scale(vec3_flat(own_vec3(leg->state->velocity_cm_s)), 1 / BODY_SPEED_CM_S);
    Vec3 skid = vec3_along(speed, way, -vec3_dot(speed, way));
    return vec3_scale(vec3_unit(vec3_along(way, skid, -SKID_CORRECTION)), pace);
}

Vec3 leg_stop_at(const Leg *leg, Vec3 target_cm, double pace)
{
    double distance_cm = level_distance(leg->position_cm, target_cm);
    return leg_toward(leg, target_cm,
                      distance_cm < CLOSE_REACH_CM / 2 ? 0
                                                       : lesser(pace, distance_cm / BRAKING_CM));
}

// Jumps are planned from a standstill, and speed in any other direction would spoil them.
bool leg_is_poised(const Leg *leg)
{
    Vec3 speed_cm_s = vec3_flat(own_vec3(leg->state->velocity_cm_s));
    Vec3 way = vec3_unit(vec3_flat(vec3_sub(leg->to->place_cm, leg->position_cm)));
    return vec3_length(speed_cm_s) - vec3_dot(speed_cm_s, way) < POISED_CM_S;
}

Steering leg_fly(const Navigator *navigator, const Leg *leg)
{
    Vec3 landing_cm = movers_chase(&navigator->movers, leg->state, leg->to->place_cm);
    return (Steering){leap_steer(leg->state, landing_cm), .is_delicate = true};
}
