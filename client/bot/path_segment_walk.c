// Walks, drops and jumps. Declared in path_segment.h.
#include "client/bot/jump.h"
#include "client/bot/path_segment.h"

#define RUN_UP_CM 120.0
#define DROP_PACE 0.5
#define DOOR_DISTANCE_CM 110.0

Steering path_segment_jump(Navigator *navigator, const PathSegment *segment)
{
    Steering steering = path_segment_fly(navigator, segment);
    steering.jump = !navigator->has_jumped;
    if (navigator->has_jumped && segment->state->grounded) {
        steering.move = path_segment_toward(segment, segment->to->place_cm, 0);
        if (vec3_distance(segment->position_cm, segment->to->place_cm) < REACH_CM)
            navigator_head_for(navigator, navigator->next + 1);
        else
            path_segment_give_up(navigator, segment);
    } else {
        navigator->has_jumped |= segment->state->grounded;
    }
    return steering;
}

static int32_t obstacle_along(const SimtraceSeat *seat, const PathSegment *segment, Vec3 way_cm)
{
    Vec3 from_cm = raised(segment->position_cm, PAWN_CONTROL_STEP_CM / 2);
    return simtrace_sweep(seat, public_vec3(from_cm), public_vec3(vec3_add(from_cm, way_cm)), NULL);
}

static bool is_held_up(const Navigator *navigator, const SimtraceSeat *seat,
                       const PathSegment *segment)
{
    Vec3 way_cm =
        vec3_limit(vec3_sub(segment->to->place_cm, segment->position_cm), DOOR_DISTANCE_CM);
    array_for_each (mover, &navigator->movers.list) {
        Bounds bounds = bounds_around(mover->centre_cm, mover->half_size_cm);
        if (mover->is_active &&
            distance_to(bounds, segment->position_cm) < DOOR_DISTANCE_CM + PAWN_CONTROL_SOLE_CM &&
            obstacle_along(seat, segment, way_cm) == mover->actor)
            return true;
    }
    return false;
}

// A door may never open quite as wide as its doorway.
static Steering edge_past_or_wait(Navigator *navigator, const SimtraceSeat *seat,
                                  const PathSegment *segment, double pace)
{
    static const double TURNS_DEG[] = {15, -15, 35, -35};
    path_segment_be_patient(navigator, segment);
    double way_deg = facing_along(vec3_sub(segment->to->place_cm, segment->position_cm)).yaw_deg;
    for (size_t i = 0; i < COUNT_OF(TURNS_DEG); i++) {
        Vec3 way_cm =
            vec3_scale(basis_from_view(0, way_deg + TURNS_DEG[i]).forward, 1.5 * DOOR_DISTANCE_CM);
        Vec3 past_cm = vec3_add(segment->position_cm, way_cm);
        if (obstacle_along(seat, segment, way_cm) < 0 &&
            simtrace_terrain_walk(navigator->survey.terrain, segment->state->position_cm,
                                  public_vec3(past_cm))
                .grounded)
            return (Steering){path_segment_toward(segment, past_cm, pace)};
    }
    return (Steering){0};
}

Steering path_segment_walk(Navigator *navigator, const SimtraceSeat *seat,
                           const PathSegment *segment, double pace)
{
    const Waypoint *after = navigator->next + 1 < navigator->route.count ? segment->to + 1 : NULL;
    Vec3 target_cm = segment->to->place_cm;
    double distance_cm = level_distance(segment->position_cm, target_cm);
    bool is_level = fabs(segment->position_cm.z - target_cm.z) < PAWN_CONTROL_STEP_CM + distance_cm;
    bool is_exact = !after || after->move_type == MOVE_TYPE_JUMP || after->mover >= 0;
    if (!segment->state->grounded)
        return path_segment_fly(navigator, segment);

    if (after && after->move_type == MOVE_TYPE_JUMP && after->mover < 0 &&
        distance_cm < RUN_UP_CM && pace > 0 &&
        jump_lands(navigator->survey.terrain, *segment->state, after->place_cm)) {
        navigator_head_for(navigator, navigator->next + 1);
        return path_segment_jump(
            navigator, &(PathSegment){segment->state, segment->position_cm, segment->to, after});
    }
    if (distance_cm < (is_exact ? CLOSE_REACH_CM : REACH_CM) && is_level) {
        navigator_head_for(navigator, navigator->next + 1);
    } else if (is_held_up(navigator, seat, segment)) {
        return edge_past_or_wait(navigator, seat, segment, pace);
    } else if (pace > 0) {
        path_segment_expect_headway(navigator, segment, target_cm);
    }
    if (segment->to->move_type == MOVE_TYPE_DROP) {
        // The landing may be right under the ledge, so it keeps on until it falls.
        Vec3 way = vec3_unit(vec3_flat(vec3_sub(target_cm, segment->from->place_cm)));
        if (!is_level)
            target_cm = vec3_along(target_cm, way, PAWN_CONTROL_RADIUS_CM);
        pace = lesser(pace, DROP_PACE);
    }
    return (Steering){is_exact && segment->to->move_type == MOVE_TYPE_WALK
                          ? path_segment_stop_at(segment, target_cm, pace)
                          : path_segment_toward(segment, target_cm, pace)};
}
