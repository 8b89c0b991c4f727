// Walks, drops and jumps. Declared in leg.h.
#include "client/bot/leap.h"
#include "client/bot/leg.h"

#define RUN_UP_CM 120.0
#define DROP_PACE 0.5
#define DOOR_DISTANCE_CM 110.0

Steering leg_jump(Navigator *navigator, const Leg *leg)
{
    Steering steering = leg_fly(navigator, leg);
    steering.jump = !navigator->has_jumped;
    if (navigator->has_jumped && leg->state->grounded) {
        steering.move = leg_toward(leg, leg->to->place_cm, 0);
        if (vec3_distance(leg->position_cm, leg->to->place_cm) < REACH_CM)
            navigator_head_for(navigator, navigator->next + 1);
        else
            leg_give_up(navigator, leg);
    } else {
        navigator->has_jumped |= leg->state->grounded;
    }
    return steering;
}

static int32_t obstacle_along(const SimtraceSeat *seat, const Leg *leg, Vec3 way_cm)
{
    Vec3 from_cm = raised(leg->position_cm, BODY_STEP_CM / 2);
    return simtrace_sweep(seat, public_vec3(from_cm), public_vec3(vec3_add(from_cm, way_cm)), NULL);
}

static bool is_held_up(const Navigator *navigator, const SimtraceSeat *seat, const Leg *leg)
{
    Vec3 way_cm = vec3_limit(vec3_sub(leg->to->place_cm, leg->position_cm), DOOR_DISTANCE_CM);
    array_for_each (mover, &navigator->movers.list) {
        Bounds bounds = bounds_around(mover->centre_cm, mover->half_size_cm);
        if (mover->is_active &&
            distance_to(bounds, leg->position_cm) < DOOR_DISTANCE_CM + BODY_SOLE_CM &&
            obstacle_along(seat, leg, way_cm) == mover->actor)
            return true;
    }
    return false;
}

// A door may never open quite as wide as its doorway.
static Steering edge_past_or_wait(Navigator *navigator, const SimtraceSeat *seat, const Leg *leg,
                                  double pace)
{
    static const double TURNS_DEG[] = {15, -15, 35, -35};
    leg_be_patient(navigator, leg);
    double way_deg = facing_along(vec3_sub(leg->to->place_cm, leg->position_cm)).yaw_deg;
    for (size_t i = 0; i < COUNT_OF(TURNS_DEG); i++) {
        Vec3 way_cm =
            vec3_scale(basis_from_view(0, way_deg + TURNS_DEG[i]).forward, 1.5 * DOOR_DISTANCE_CM);
        Vec3 past_cm = vec3_add(leg->position_cm, way_cm);
        if (obstacle_along(seat, leg, way_cm) < 0 &&
            simtrace_terrain_walk(navigator->survey.terrain, leg->state->position_cm,
                                  public_vec3(past_cm))
                .grounded)
            return (Steering){leg_toward(leg, past_cm, pace)};
    }
    return (Steering){0};
}

Steering leg_walk(Navigator *navigator, const SimtraceSeat *seat, const Leg *leg, double pace)
{
    const Waypoint *after = navigator->next + 1 < navigator->route.count ? leg->to + 1 : NULL;
    Vec3 target_cm = leg->to->place_cm;
    double distance_cm = level_distance(leg->position_cm, target_cm);
    bool is_level = fabs(leg->position_cm.z - target_cm.z) < BODY_STEP_CM + distance_cm;
    bool is_exact = !after || after->gait == GAIT_JUMP || after->mover >= 0;
    if (!leg->state->grounded)
        return leg_fly(navigator, leg);

    if (after && after->gait == GAIT_JUMP && after->mover < 0 && distance_cm < RUN_UP_CM &&
        pace > 0 && leap_lands(navigator->survey.terrain, *leg->state, after->place_cm)) {
        navigator_head_for(navigator, navigator->next + 1);
        return leg_jump(navigator, &(Leg){leg->state, leg->position_cm, leg->to, after});
    }
    if (distance_cm < (is_exact ? CLOSE_REACH_CM : REACH_CM) && is_level) {
        navigator_head_for(navigator, navigator->next + 1);
    } else if (is_held_up(navigator, seat, leg)) {
        return edge_past_or_wait(navigator, seat, leg, pace);
    } else if (pace > 0) {
        leg_expect_headway(navigator, leg, target_cm);
    }
    if (leg->to->gait == GAIT_DROP) {
        // The landing may be right under the ledge, so it keeps on until it falls.
        Vec3 way = vec3_unit(vec3_flat(vec3_sub(target_cm, leg->from->place_cm)));
        if (!is_level)
            target_cm = vec3_along(target_cm, way, BODY_RADIUS_CM);
        pace = lesser(pace, DROP_PACE);
    }
    return (Steering){is_exact && leg->to->gait == GAIT_WALK ? leg_stop_at(leg, target_cm, pace)
                                                             : leg_toward(leg, target_cm, pace)};
}
