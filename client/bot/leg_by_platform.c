// Getting on a platform, riding it and getting off. Declared in leg.h.
#include "client/bot/leg.h"

#define DOCK_TOLERANCE_CM 20.0

static const Mover *mover_of(const Navigator *navigator, const Waypoint *at)
{
    return &navigator->movers.list.items[at->mover];
}

static Bounds deck_now(const Navigator *navigator, const Leg *leg, const Waypoint *at)
{
    return mover_deck_at(&navigator->movers, mover_of(navigator, at), leg->state);
}

// Whether the platform is about as near the shore as it is at its stop.
static bool is_docked(const Navigator *navigator, const Leg *leg, const Waypoint *at, Vec3 shore_cm)
{
    const Mover *mover = mover_of(navigator, at);
    Vec3 now_cm = nearest_in(deck_now(navigator, leg, at), shore_cm);
    Vec3 docked_cm = nearest_in(mover_deck(mover, mover->stops[at->stop].centre_cm), shore_cm);
    return fabs(now_cm.z - docked_cm.z) < DOCK_TOLERANCE_CM &&
           now_cm.z - shore_cm.z < greater(docked_cm.z - shore_cm.z + 1, BODY_STEP_CM) &&
           level_distance(now_cm, shore_cm) <
               level_distance(docked_cm, shore_cm) + DOCK_TOLERANCE_CM;
}

static bool is_aboard(const Navigator *navigator, const Leg *leg, const Waypoint *at)
{
    return movers_find_ridden(&navigator->movers, leg->state) == at->mover;
}

Steering leg_board(Navigator *navigator, const Leg *leg)
{
    Vec3 middle_cm = bounds_centre(deck_now(navigator, leg, leg->to));
    bool is_here = is_docked(navigator, leg, leg->to, leg->from->place_cm);
    bool has_set_out = level_distance(leg->position_cm, leg->from->place_cm) > BODY_RADIUS_CM;
    if (is_aboard(navigator, leg, leg->to)) {
        navigator_head_for(navigator, navigator->next + 1);
    } else if (!leg->state->grounded) {
        return leg_fly(navigator, leg);
    } else if (fabs(leg->position_cm.z - leg->from->place_cm.z) > BODY_STEP_CM) {
        navigator->has_route = false;
    } else if (!is_here || (!has_set_out && mover_is_about_to_leave(&navigator->movers,
                                                                    mover_of(navigator, leg->to),
                                                                    leg->to->stop, leg->state))) {
        leg_be_patient(navigator, leg);
        return (Steering){leg_stop_at(leg, leg->from->place_cm, 1), .is_delicate = true};
    } else {
        leg_expect_headway(navigator, leg, middle_cm);
    }
    bool jumps = leg->to->gait == GAIT_JUMP && !is_aboard(navigator, leg, leg->to);
    if (jumps && !leg_is_poised(leg))
        return (Steering){.is_delicate = true};
    return (Steering){leg_toward(leg, middle_cm, 1), jumps, .is_delicate = true};
}

static Steering stay_aboard(Navigator *navigator, const Leg *leg, const Waypoint *at)
{
    leg_be_patient(navigator, leg);
    Bounds deck = deck_now(navigator, leg, at);
    // A prediction can be out by a few frames of the platform's travel.
    double slack_cm = BODY_STEP_CM + vec3_length(mover_of(navigator, at)->step_cm) *
                                         (leg->state->frame - navigator->movers.frame);
    if (distance_to(deck, leg->position_cm) > slack_cm)
        navigator->has_route = false;
    return (Steering){leg_stop_at(leg, bounds_centre(deck), 1), .is_delicate = true};
}

Steering leg_ride(Navigator *navigator, const Leg *leg)
{
    Steering steering = stay_aboard(navigator, leg, leg->to);
    bool is_last = navigator->next + 1 == navigator->route.count;
    if (!is_last || is_docked(navigator, leg, leg->to, leg->to->place_cm))
        navigator_head_for(navigator, navigator->next + 1);
    return steering;
}

Steering leg_alight(Navigator *navigator, const Leg *leg)
{
    Vec3 shore_cm = leg->to->place_cm;
    if (!leg->state->grounded)
        return leg_fly(navigator, leg);
    bool is_on = is_aboard(navigator, leg, leg->from);
    bool is_level = fabs(leg->position_cm.z - shore_cm.z) < BODY_STEP_CM;
    if (!is_docked(navigator, leg, leg->from, shore_cm) && (is_on || !is_level))
        return stay_aboard(navigator, leg, leg->from);

    Vec3 edge_cm = nearest_in(deck_now(navigator, leg, leg->from), shore_cm);
    bool jumps =
        leg->to->gait == GAIT_JUMP && is_on &&
        level_distance(leg->position_cm, shore_cm) < level_distance(edge_cm, shore_cm) + REACH_CM;
    if (!is_on && level_distance(leg->position_cm, shore_cm) < REACH_CM)
        navigator_head_for(navigator, navigator->next + 1);
    else
        leg_expect_headway(navigator, leg, shore_cm);
    return (Steering){leg_toward(leg, shore_cm, 1), jumps, .is_delicate = true};
}
