// Getting on a platform, riding it and getting off. Declared in path_segment.h.
#include "client/bot/path_segment.h"

#define DOCK_TOLERANCE_CM 20.0

static const Mover *mover_of(const Navigator *navigator, const Waypoint *at)
{
    return &navigator->movers.list.items[at->mover];
}

static Bounds deck_now(const Navigator *navigator, const PathSegment *segment, const Waypoint *at)
{
    return mover_deck_at(&navigator->movers, mover_of(navigator, at), segment->state);
}

// Whether the platform is about as near the shore as it is at its stop.
static bool is_docked(const Navigator *navigator, const PathSegment *segment, const Waypoint *at,
                      Vec3 shore_cm)
{
    const Mover *mover = mover_of(navigator, at);
    Vec3 now_cm = nearest_in(deck_now(navigator, segment, at), shore_cm);
    Vec3 docked_cm = nearest_in(mover_deck(mover, mover->stops[at->stop].centre_cm), shore_cm);
    return fabs(now_cm.z - docked_cm.z) < DOCK_TOLERANCE_CM &&
           now_cm.z - shore_cm.z < greater(docked_cm.z - shore_cm.z + 1, PAWN_CONTROL_STEP_CM) &&
           level_distance(now_cm, shore_cm) <
               level_distance(docked_cm, shore_cm) + DOCK_TOLERANCE_CM;
}

static bool is_aboard(const Navigator *navigator, const PathSegment *segment, const Waypoint *at)
{
    return movers_find_ridden(&navigator->movers, segment->state) == at->mover;
}

Steering path_segment_board(Navigator *navigator, const PathSegment *segment)
{
    Vec3 middle_cm = bounds_centre(deck_now(navigator, segment, segment->to));
    bool is_here = is_docked(navigator, segment, segment->to, segment->from->place_cm);
    bool has_set_out =
        level_distance(segment->position_cm, segment->from->place_cm) > PAWN_CONTROL_RADIUS_CM;
    if (is_aboard(navigator, segment, segment->to)) {
        navigator_head_for(navigator, navigator->next + 1);
    } else if (!segment->state->grounded) {
        return path_segment_fly(navigator, segment);
    } else if (fabs(segment->position_cm.z - segment->from->place_cm.z) > PAWN_CONTROL_STEP_CM) {
        navigator->has_route = false;
    } else if (!is_here ||
               (!has_set_out &&
                mover_is_about_to_leave(&navigator->movers, mover_of(navigator, segment->to),
                                        segment->to->stop, segment->state))) {
        path_segment_be_patient(navigator, segment);
        return (Steering){path_segment_stop_at(segment, segment->from->place_cm, 1),
                          .is_delicate = true};
    } else {
        path_segment_expect_headway(navigator, segment, middle_cm);
    }
    bool jumps =
        segment->to->move_type == MOVE_TYPE_JUMP && !is_aboard(navigator, segment, segment->to);
    if (jumps && !path_segment_is_poised(segment))
        return (Steering){.is_delicate = true};
    return (Steering){path_segment_toward(segment, middle_cm, 1), jumps, .is_delicate = true};
}

static Steering stay_aboard(Navigator *navigator, const PathSegment *segment, const Waypoint *at)
{
    path_segment_be_patient(navigator, segment);
    Bounds deck = deck_now(navigator, segment, at);
    // A prediction can be out by a few frames of the platform's travel.
    double slack_cm = PAWN_CONTROL_STEP_CM + vec3_length(mover_of(navigator, at)->step_cm) *
                                                 (segment->state->frame - navigator->movers.frame);
    if (distance_to(deck, segment->position_cm) > slack_cm)
        navigator->has_route = false;
    return (Steering){path_segment_stop_at(segment, bounds_centre(deck), 1), .is_delicate = true};
}

Steering path_segment_ride(Navigator *navigator, const PathSegment *segment)
{
    Steering steering = stay_aboard(navigator, segment, segment->to);
    bool is_last = navigator->next + 1 == navigator->route.count;
    if (!is_last || is_docked(navigator, segment, segment->to, segment->to->place_cm))
        navigator_head_for(navigator, navigator->next + 1);
    return steering;
}

Steering path_segment_alight(Navigator *navigator, const PathSegment *segment)
{
    Vec3 shore_cm = segment->to->place_cm;
    if (!segment->state->grounded)
        return path_segment_fly(navigator, segment);
    bool is_on = is_aboard(navigator, segment, segment->from);
    bool is_level = fabs(segment->position_cm.z - shore_cm.z) < PAWN_CONTROL_STEP_CM;
    if (!is_docked(navigator, segment, segment->from, shore_cm) && (is_on || !is_level))
        return stay_aboard(navigator, segment, segment->from);

    Vec3 edge_cm = nearest_in(deck_now(navigator, segment, segment->from), shore_cm);
    bool jumps = segment->to->move_type == MOVE_TYPE_JUMP && is_on &&
                 level_distance(segment->position_cm, shore_cm) <
                     level_distance(edge_cm, shore_cm) + REACH_CM;
    if (!is_on && level_distance(segment->position_cm, shore_cm) < REACH_CM)
        navigator_head_for(navigator, navigator->next + 1);
    else
        path_segment_expect_headway(navigator, segment, shore_cm);
    return (Steering){path_segment_toward(segment, shore_cm, 1), jumps, .is_delicate = true};
}
