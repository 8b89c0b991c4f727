#include "common/nav/navigator.h"

#include "common/base/unshare.h"
#include "common/sim/sweep.h"

#define SPACING_CM 75.0
// A search that fails is repeated on a finer grid, in case the way is narrow: always if it was this
// small, and otherwise if it met a wall.
#define SMALL_SEARCH_NODES 1500
#define NO_ROUTE_NODES_MAX 300   // for a goal that is known to be out of reach
#define GOAL_GROUND_MAX_CM 400.0 // more than a pawn reaches with a jump
#define TELEPORT_CM 300.0
#define REPLAN_FRAMES 15 // at least, when a mover has changed
#define LOOK_AHEAD_CM 300.0

// From a waypoint, which then counts as reached.
#define REACH_CM 50.0
#define CLOSE_REACH_CM 15.0

typedef struct PathSegment {
    const NavState *state;
    Vec3 position_cm;
    const Waypoint *from, *to;
} PathSegment;

void navigator_head_for(Navigator *navigator, size_t next)
{
    navigator->next = next;
    navigator->nearest_cm = INFINITY;
    navigator->stalled_frames = navigator->waited_frames = 0;
    navigator->has_jumped = false;
}

// Steering along one segment of the route

#define BRAKING_CM 70.0
#define SKID_CORRECTION 0.7
#define JUMP_SIDE_SPEED_MAX_CM_S 40.0

#define PROGRESS_MIN_CM 8.0
#define STALL_FRAMES 25
#define WAIT_FRAMES 900
#define STUCK_POSITIONS_MAX 16
#define STUCK_AHEAD_CM 120.0

// Marks the position just ahead as stuck, so that the next plan prefers to avoid it.
static void abandon_route(Navigator *navigator, const PathSegment *segment)
{
    SearchContext *context = &navigator->context;
    if (context->stuck_positions_cm.count == STUCK_POSITIONS_MAX)
        context->stuck_positions_cm.count = 0;
    Vec3 ahead_cm =
        vec3_limit(vec3_sub(segment->to->position_cm, segment->position_cm), STUCK_AHEAD_CM);
    array_push(&context->stuck_positions_cm, vec3_add(segment->position_cm, ahead_cm));
    navigator->has_route = false;
}

// Call this or count_waiting_frame on each frame. Each abandons the route after a time limit.
static void check_progress(Navigator *navigator, const PathSegment *segment, Vec3 target_cm)
{
    double distance_cm = vec3_distance(segment->position_cm, target_cm);
    navigator->waited_frames = 0;
    if (distance_cm < navigator->nearest_cm - PROGRESS_MIN_CM) {
        navigator->nearest_cm = distance_cm;
        navigator->stalled_frames = 0;
    } else if (++navigator->stalled_frames > STALL_FRAMES) {
        abandon_route(navigator, segment);
    }
}

static void count_waiting_frame(Navigator *navigator, const PathSegment *segment)
{
    navigator->nearest_cm = INFINITY;
    if (++navigator->waited_frames > WAIT_FRAMES)
        abandon_route(navigator, segment);
}

// Cancels the pawn's sideways velocity, so that it does not swing wide.
static Vec3 move_toward(const PathSegment *segment, Vec3 target_cm, double throttle)
{
    Vec3 direction = vec3_unit(vec3_flat(vec3_sub(target_cm, segment->position_cm)));
    Vec3 speed = vec3_scale(vec3_flat(segment->state->pawn.velocity_cm_s), 1 / TOP_SPEED_CM_S);
    Vec3 skid = vec3_along(speed, direction, -vec3_dot(speed, direction));
    return vec3_scale(vec3_unit(vec3_along(direction, skid, -SKID_CORRECTION)), throttle);
}

static Vec3 move_and_stop_at(const PathSegment *segment, Vec3 target_cm, double throttle)
{
    double distance_cm = horizontal_distance(segment->position_cm, target_cm);
    return move_toward(
        segment, target_cm,
        distance_cm < CLOSE_REACH_CM / 2 ? 0 : lesser(throttle, distance_cm / BRAKING_CM));
}

// Jumps are planned from a standstill, and speed in any other direction would spoil them.
static bool is_ready_to_jump(const PathSegment *segment)
{
    Vec3 speed_cm_s = vec3_flat(segment->state->pawn.velocity_cm_s);
    Vec3 direction = vec3_unit(vec3_flat(vec3_sub(segment->to->position_cm, segment->position_cm)));
    return vec3_length(speed_cm_s) - vec3_dot(speed_cm_s, direction) < JUMP_SIDE_SPEED_MAX_CM_S;
}

static Steering steer_in_air(const Navigator *navigator, const PathSegment *segment)
{
    Vec3 landing_cm =
        movers_predict_landing(&navigator->movers, segment->state, segment->to->position_cm);
    return (Steering){jump_steer(&segment->state->pawn, landing_cm), .is_precise = true};
}

// Walks, drops and jumps. Each steer_ function advances to the next waypoint at its segment's end.

#define RUN_UP_CM 120.0
#define DROP_THROTTLE 0.5
#define DOOR_DISTANCE_CM 110.0

static Steering steer_jump(Navigator *navigator, const PathSegment *segment)
{
    Steering steering = steer_in_air(navigator, segment);
    steering.jump = !navigator->has_jumped;
    if (navigator->has_jumped && segment->state->pawn.grounded) {
        steering.move = move_toward(segment, segment->to->position_cm, 0);
        if (vec3_distance(segment->position_cm, segment->to->position_cm) < REACH_CM)
            navigator_head_for(navigator, navigator->next + 1);
        else
            abandon_route(navigator, segment);
    } else {
        navigator->has_jumped |= segment->state->pawn.grounded;
    }
    return steering;
}

static int32_t obstacle_along(const PathSegment *segment, Vec3 offset_cm)
{
    Vec3 from_cm = raised(segment->position_cm, STEP_HEIGHT_CM / 2);
    return sweep_capsule(segment->state->scene, from_cm, offset_cm).actor;
}

static bool is_blocked_by_mover(const Navigator *navigator, const PathSegment *segment)
{
    Vec3 offset_cm =
        vec3_limit(vec3_sub(segment->to->position_cm, segment->position_cm), DOOR_DISTANCE_CM);
    array_for_each (mover, &navigator->movers.list) {
        Bounds bounds = bounds_around(mover->centre_cm, mover->half_size_cm);
        if (mover->is_active &&
            distance_to(bounds, segment->position_cm) < DOOR_DISTANCE_CM + STANDING_HEIGHT_CM &&
            obstacle_along(segment, offset_cm) == mover->actor)
            return true;
    }
    return false;
}

// A door may never open quite as wide as its doorway.
static Steering pass_or_wait(Navigator *navigator, const PathSegment *segment, double throttle)
{
    static const double TURNS_DEG[] = {15, -15, 35, -35};
    count_waiting_frame(navigator, segment);
    Vec3 way_cm = vec3_sub(segment->to->position_cm, segment->position_cm);
    double direction_deg = atan2_deg(way_cm.y, way_cm.x);
    for (size_t i = 0; i < COUNT_OF(TURNS_DEG); i++) {
        Vec3 offset_cm = vec3_scale(basis_from_view(0, direction_deg + TURNS_DEG[i]).forward,
                                    1.5 * DOOR_DISTANCE_CM);
        Vec3 past_cm = vec3_add(segment->position_cm, offset_cm);
        if (obstacle_along(segment, offset_cm) < 0 &&
            terrain_walk(navigator->context.terrain, segment->state->pawn.position_cm, past_cm)
                .grounded)
            return (Steering){move_toward(segment, past_cm, throttle)};
    }
    return (Steering){0};
}

static Steering steer_walk(Navigator *navigator, const PathSegment *segment, double throttle)
{
    const Waypoint *after = navigator->next + 1 < navigator->route.count ? segment->to + 1 : NULL;
    Vec3 target_cm = segment->to->position_cm;
    double distance_cm = horizontal_distance(segment->position_cm, target_cm);
    bool is_level = fabs(segment->position_cm.z - target_cm.z) < STEP_HEIGHT_CM + distance_cm;
    bool is_exact = !after || after->move_type == MOVE_TYPE_JUMP || after->mover >= 0;
    if (!segment->state->pawn.grounded)
        return steer_in_air(navigator, segment);

    if (after && after->move_type == MOVE_TYPE_JUMP && after->mover < 0 &&
        distance_cm < RUN_UP_CM && throttle > 0 &&
        jump_lands(navigator->context.terrain, segment->state->pawn, after->position_cm)) {
        navigator_head_for(navigator, navigator->next + 1);
        return steer_jump(navigator,
                          &(PathSegment){segment->state, segment->position_cm, segment->to, after});
    }
    if (distance_cm < (is_exact || navigator->context.is_careful ? CLOSE_REACH_CM : REACH_CM) &&
        is_level) {
        navigator_head_for(navigator, navigator->next + 1);
    } else if (is_blocked_by_mover(navigator, segment)) {
        return pass_or_wait(navigator, segment, throttle);
    } else if (throttle > 0) {
        check_progress(navigator, segment, target_cm);
    }
    if (segment->to->move_type == MOVE_TYPE_DROP) {
        // The landing may be right under the ledge, so it keeps on until it falls.
        Vec3 direction = vec3_unit(vec3_flat(vec3_sub(target_cm, segment->from->position_cm)));
        if (!is_level)
            target_cm = vec3_along(target_cm, direction, CAPSULE_RADIUS_CM);
        throttle = lesser(throttle, DROP_THROTTLE);
    }
    return (Steering){is_exact && segment->to->move_type == MOVE_TYPE_WALK
                          ? move_and_stop_at(segment, target_cm, throttle)
                          : move_toward(segment, target_cm, throttle)};
}

// Moving platforms

#define STOP_TOLERANCE_CM 20.0

static const Mover *mover_of(const Navigator *navigator, const Waypoint *at)
{
    return &navigator->movers.list.items[at->mover];
}

static Bounds current_top(const Navigator *navigator, const PathSegment *segment,
                          const Waypoint *at)
{
    return mover_top_at(&navigator->movers, mover_of(navigator, at), segment->state);
}

// Whether the platform is about as near the ground position as it is at its stop.
static bool is_at_stop(const Navigator *navigator, const PathSegment *segment, const Waypoint *at,
                       Vec3 ground_cm)
{
    const Mover *mover = mover_of(navigator, at);
    Vec3 now_cm = nearest_in(current_top(navigator, segment, at), ground_cm);
    Vec3 at_stop_cm = nearest_in(mover_top(mover, mover->stops[at->stop].centre_cm), ground_cm);
    return fabs(now_cm.z - at_stop_cm.z) < STOP_TOLERANCE_CM &&
           now_cm.z - ground_cm.z < greater(at_stop_cm.z - ground_cm.z + 1, STEP_HEIGHT_CM) &&
           horizontal_distance(now_cm, ground_cm) <
               horizontal_distance(at_stop_cm, ground_cm) + STOP_TOLERANCE_CM;
}

static bool is_on_platform(const Navigator *navigator, const PathSegment *segment,
                           const Waypoint *at)
{
    return movers_find_ridden(&navigator->movers, segment->state) == at->mover;
}

static Steering steer_board(Navigator *navigator, const PathSegment *segment)
{
    Vec3 middle_cm = bounds_centre(current_top(navigator, segment, segment->to));
    bool is_here = is_at_stop(navigator, segment, segment->to, segment->from->position_cm);
    bool has_started =
        horizontal_distance(segment->position_cm, segment->from->position_cm) > CAPSULE_RADIUS_CM;
    if (is_on_platform(navigator, segment, segment->to)) {
        navigator_head_for(navigator, navigator->next + 1);
    } else if (!segment->state->pawn.grounded) {
        return steer_in_air(navigator, segment);
    } else if (fabs(segment->position_cm.z - segment->from->position_cm.z) > STEP_HEIGHT_CM) {
        navigator->has_route = false;
    } else if (!is_here ||
               (!has_started &&
                mover_is_about_to_leave(&navigator->movers, mover_of(navigator, segment->to),
                                        segment->to->stop, segment->state))) {
        count_waiting_frame(navigator, segment);
        return (Steering){move_and_stop_at(segment, segment->from->position_cm, 1),
                          .is_precise = true};
    } else {
        check_progress(navigator, segment, middle_cm);
    }
    bool jumps = segment->to->move_type == MOVE_TYPE_JUMP &&
                 !is_on_platform(navigator, segment, segment->to);
    if (jumps && !is_ready_to_jump(segment))
        return (Steering){.is_precise = true};
    return (Steering){move_toward(segment, middle_cm, 1), jumps, .is_precise = true};
}

static Steering stay_on_platform(Navigator *navigator, const PathSegment *segment,
                                 const Waypoint *at)
{
    count_waiting_frame(navigator, segment);
    Bounds top = current_top(navigator, segment, at);
    // A prediction can be out by a few frames of the platform's travel.
    double slack_cm = STEP_HEIGHT_CM + vec3_length(mover_of(navigator, at)->step_cm) *
                                           (segment->state->frame - navigator->movers.frame);
    if (distance_to(top, segment->position_cm) > slack_cm)
        navigator->has_route = false;
    return (Steering){move_and_stop_at(segment, bounds_centre(top), 1), .is_precise = true};
}

static Steering steer_ride(Navigator *navigator, const PathSegment *segment)
{
    Steering steering = stay_on_platform(navigator, segment, segment->to);
    bool is_last = navigator->next + 1 == navigator->route.count;
    if (!is_last || is_at_stop(navigator, segment, segment->to, segment->to->position_cm))
        navigator_head_for(navigator, navigator->next + 1);
    return steering;
}

static Steering steer_dismount(Navigator *navigator, const PathSegment *segment)
{
    Vec3 ground_cm = segment->to->position_cm;
    if (!segment->state->pawn.grounded)
        return steer_in_air(navigator, segment);
    bool is_on = is_on_platform(navigator, segment, segment->from);
    bool is_level = fabs(segment->position_cm.z - ground_cm.z) < STEP_HEIGHT_CM;
    if (!is_at_stop(navigator, segment, segment->from, ground_cm) && (is_on || !is_level))
        return stay_on_platform(navigator, segment, segment->from);

    Vec3 edge_cm = nearest_in(current_top(navigator, segment, segment->from), ground_cm);
    bool jumps = segment->to->move_type == MOVE_TYPE_JUMP && is_on &&
                 horizontal_distance(segment->position_cm, ground_cm) <
                     horizontal_distance(edge_cm, ground_cm) + REACH_CM;
    if (!is_on && horizontal_distance(segment->position_cm, ground_cm) < REACH_CM)
        navigator_head_for(navigator, navigator->next + 1);
    else
        check_progress(navigator, segment, ground_cm);
    return (Steering){move_toward(segment, ground_cm, 1), jumps, .is_precise = true};
}

// Planning

void navigator_unshare(Navigator *navigator)
{
    SearchContext *context = &navigator->context;
    context->terrain = terrain_copy(context->terrain);
    context->movers = &navigator->movers;
    array_unshare(&context->stuck_positions_cm);
    movers_unshare(&navigator->movers);
    array_unshare(&navigator->route);
}

void navigator_free(Navigator *navigator)
{
    terrain_destroy(navigator->context.terrain);
    array_free(&navigator->context.stuck_positions_cm);
    movers_free(&navigator->movers);
    array_free(&navigator->route);
}

bool navigator_needs_route(const Navigator *navigator, const NavState *state)
{
    bool has_changes = navigator->movers.change_count != navigator->planned_change_count &&
                       state->frame - navigator->planned_frame >= REPLAN_FRAMES;
    bool could_do_better = navigator->failed_plans > 0 || navigator_is_waiting(navigator);
    return state->pawn.grounded && (!navigator->has_route || (has_changes && could_do_better));
}

// Returns whether anything has changed that could open a route.
static bool update_context(Navigator *navigator, const Scene *scene)
{
    SearchContext *context = &navigator->context;
    Array(int32_t) left_out = {0};
    array_for_each (mover, &navigator->movers.list)
        if (mover->is_active)
            array_push(&left_out, mover->actor);
    array_for_each (actor, &scene->actors)
        if (navigator->pushes_body && (actor->flags & ACTOR_DYNAMIC) &&
            navigator->pushes_body(navigator->filter_object, actor))
            array_push(&left_out, actor->id);
    bool has_changed = true;
    if (context->terrain)
        has_changed = terrain_update(context->terrain, scene, left_out.items, left_out.count);
    else
        context->terrain = terrain_create(scene, left_out.items, left_out.count);
    array_free(&left_out);
    context->movers = &navigator->movers;
    return has_changed || navigator->movers.change_count != navigator->planned_change_count;
}

static bool is_same_goal(const Bounds *a, const Bounds *b)
{
    return vec3_distance(a->min, b->min) + vec3_distance(a->max, b->max) < CLOSE_REACH_CM;
}

// A search that ran out of nodes proves nothing, so it is repeated, but ever more rarely.
static bool is_known_to_fail(const Navigator *navigator, const PathQuery *query)
{
    int failures = navigator->failed_plans;
    return failures > 0 && navigator->has_no_route &&
           is_same_goal(query->goal, &navigator->failed_goal) &&
           (navigator->failure.is_exhaustive || (failures & (failures - 1)) != 0);
}

// With nothing to stand on near it, a goal needs no search to be found out of reach.
static bool is_in_mid_air(const Navigator *navigator, const PathQuery *query)
{
    array_for_each (mover, &navigator->movers.list)
        if (mover_is_platform(mover))
            return false;
    const Vec3 reach_cm = vec3_scale((Vec3){1, 1, 1}, GOAL_GROUND_MAX_CM + query->reach_cm);
    Bounds around = {vec3_sub(query->goal->min, reach_cm), vec3_add(query->goal->max, reach_cm)};
    return !terrain_has_solid_in(navigator->context.terrain, around);
}

static SearchResult search_at(Navigator *navigator, double spacing_cm, Waypoint start,
                              const PathQuery *query)
{
    navigator->context.spacing_cm = spacing_cm;
    return route_search(&navigator->route, &navigator->context, start, query);
}

static bool search_for_goal(Navigator *navigator, Waypoint start, const PathQuery *query)
{
    if (is_known_to_fail(navigator, query) || is_in_mid_air(navigator, query)) {
        PathQuery nearby = *query;
        nearby.nodes_max = MIN(query->nodes_max, NO_ROUTE_NODES_MAX);
        navigator->has_no_route = !search_at(navigator, SPACING_CM, start, &nearby).reaches_goal;
        return !navigator->has_no_route;
    }
    SearchResult result = search_at(navigator, SPACING_CM, start, query);
    if (result.is_exhaustive && (result.node_count <= SMALL_SEARCH_NODES || result.wall_count > 0))
        result.reaches_goal = search_at(navigator, SPACING_CM / 2, start, query).reaches_goal;
    navigator->failure = result;
    navigator->failed_goal = *query->goal;
    navigator->has_no_route = !result.reaches_goal;
    return result.reaches_goal;
}

void navigator_plan(Navigator *navigator, const NavState *state, const PathQuery *query)
{
    Waypoint start = {state->pawn.position_cm, MOVE_TYPE_WALK,
                      movers_find_ridden(&navigator->movers, state), -1};
    if (!navigator->context.terrain)
        navigator->context.origin_cm = start.position_cm;
    if (update_context(navigator, state->scene) ||
        vec3_distance(start.position_cm, navigator->steered_from_cm) > TELEPORT_CM)
        navigator->has_no_route = false;
    navigator->reaches_goal = query->goal
                                  ? search_for_goal(navigator, start, query)
                                  : search_at(navigator, SPACING_CM, start, query).reaches_goal;
    route_smooth(&navigator->route, &navigator->context, query);
    navigator->has_route = true;
    navigator->steered_from_cm = start.position_cm;
    navigator->failed_plans =
        query->goal && !navigator->reaches_goal ? navigator->failed_plans + 1 : 0;
    navigator->planned_frame = state->frame;
    navigator->planned_change_count = navigator->movers.change_count;
    navigator_head_for(navigator, 1);
}

static Vec3 look_ahead_point(const Navigator *navigator, Vec3 position_cm)
{
    double left_cm = LOOK_AHEAD_CM;
    for (size_t i = navigator->next; i < navigator->route.count && left_cm > 0; i++) {
        Vec3 segment_cm = vec3_sub(navigator->route.items[i].position_cm, position_cm);
        double length_cm = vec3_length(vec3_flat(segment_cm));
        position_cm =
            vec3_along(position_cm, segment_cm, length_cm > left_cm ? left_cm / length_cm : 1);
        left_cm -= length_cm;
    }
    return position_cm;
}

Steering navigator_steer(Navigator *navigator, const NavState *state, double throttle)
{
    Vec3 position_cm = state->pawn.position_cm;
    if (vec3_distance(position_cm, navigator->steered_from_cm) > TELEPORT_CM)
        navigator->has_no_route = false;
    navigator->steered_from_cm = position_cm;
    if (!navigator->has_route || navigator_has_arrived(navigator))
        return (Steering){.ahead_cm = position_cm};
    const Waypoint *to = &navigator->route.items[navigator->next];
    const PathSegment segment = {state, position_cm, to - 1, to};
    Steering steering;
    if (to->move_type == MOVE_TYPE_RIDE)
        steering = steer_ride(navigator, &segment);
    else if (to->mover >= 0)
        steering = steer_board(navigator, &segment);
    else if (segment.from->mover >= 0)
        steering = steer_dismount(navigator, &segment);
    else if (to->move_type == MOVE_TYPE_JUMP)
        steering = navigator->has_jumped || is_ready_to_jump(&segment)
                       ? steer_jump(navigator, &segment)
                       : (Steering){0};
    else
        steering = steer_walk(navigator, &segment, throttle);
    steering.ahead_cm = look_ahead_point(navigator, position_cm);
    return steering;
}
