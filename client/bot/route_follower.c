#include "client/bot/route_follower.h"

#include "common/scene/raycast.h"
#include "common/sim/grab.h"
#include "common/sim/sweep.h"

#define NODES_MAX 20000
#define AVOID_CLEARANCE_CM 50.0
#define AVOID_GAP_MIN_CM 8.0

// Planning

#define REPLAN_FRAMES 10 // at least, for anything short of a lost route
#define RETRY_FRAMES 30  // at the end of a route, times the plans that have failed
#define RETRY_FACTOR_MAX 4
#define DESTINATION_MOVED_CM 60.0 // or a quarter of the way there, if that is more
#define DOOR_GAP_MAX_CM 15.0

void route_follower_unshare(RouteFollower *follower)
{
    navigator_unshare(&follower->navigator);
    follower->navigator.filter_object = follower;
}

void route_follower_free(RouteFollower *follower)
{
    navigator_free(&follower->navigator);
}

void route_follower_reset(RouteFollower *follower)
{
    Navigator *navigator = &follower->navigator;
    navigator->has_route = false;
    navigator->route.count = navigator->context.stuck_positions_cm.count = 0;
    navigator->failed_plans = navigator->stalled_frames = 0;
    follower->unyielding_count = 0;
}

static bool is_clutter(const Actor *body)
{
    return (body->flags & ACTOR_LIGHTWEIGHT) &&
           body->bounds.max.z - body->bounds.min.z < STEP_HEIGHT_CM / 2;
}

static bool is_door(const Actor *body)
{
    return body->flags & ACTOR_DOOR;
}

typedef struct Search {
    const Destination *destination;
    const SearchContext *context;
} Search;

static bool is_goal(const void *object, Vec3 position_cm)
{
    const Search *search = object;
    const Destination *destination = search->destination;
    Vec3 end_cm;
    return destination->find_end(destination->object, search->context->terrain, position_cm,
                                 &end_cm) &&
           (horizontal_distance(position_cm, end_cm) < 1 ||
            destination_allows(destination, position_cm, end_cm, AVOID_GAP_MIN_CM));
}

// A shut door has its frame at both ends. An open one is better walked around.
static bool is_shut(const Scene *scene, const Actor *door)
{
    Vec3 half_cm = actor_half_size_cm(door);
    Vec3 along = half_cm.x > half_cm.y ? door->axes.forward : door->axes.right;
    for (int side = -1; side <= 1; side += 2) {
        Ray ray = {vec3_along(bounds_centre(door->bounds), along,
                              side * (greater(half_cm.x, half_cm.y) + 1)),
                   vec3_scale(along, side), DOOR_GAP_MAX_CM};
        if (scene_raycast(scene, ray, ACTOR_BLOCKS_PAWNS).actor == ACTOR_NONE)
            return false;
    }
    return true;
}

static bool has_door(const Scene *scene)
{
    array_for_each (actor, &scene->actors)
        if (is_door(actor))
            return true;
    return false;
}

static bool pushes_body(const void *object, const Actor *body)
{
    const RouteFollower *follower = object;
    for (size_t i = 0; i < MIN(follower->unyielding_count, UNYIELDING_MAX); i++)
        if (follower->unyielding[i] == body->id)
            return false;
    // Once a plan has failed, a door that is ajar or a heavier body may be all that bars the way.
    // Each change of mind costs a full search, so the heavier ones are tried ever more rarely.
    int failed_plans = follower->navigator.failed_plans;
    return is_clutter(body) ||
           (is_door(body) && (failed_plans > 0 || is_shut(follower->scene, body))) ||
           (failed_plans > 1 && (failed_plans & (failed_plans - 1)) == 0);
}

static void find_unyielding(RouteFollower *follower, const NavState *state)
{
    for (int turn_deg = 0; turn_deg < 360; turn_deg += 45) {
        Vec3 probe_cm = vec3_scale(basis_from_view(0, turn_deg).forward, AVOID_GAP_MIN_CM);
        const Actor *met = scene_actor(
            state->scene, sweep_capsule(state->scene, state->pawn.position_cm, probe_cm).actor);
        if (met && (met->flags & ACTOR_DYNAMIC) && (is_door(met) || is_clutter(met)) &&
            met->id != follower->unyielding[(follower->unyielding_count - 1) % UNYIELDING_MAX])
            follower->unyielding[follower->unyielding_count++ % UNYIELDING_MAX] = met->id;
    }
}

static void plan(RouteFollower *follower, const NavState *state, const Destination *destination)
{
    Navigator *navigator = &follower->navigator;
    Search search = {destination, &navigator->context};
    PathQuery query = {.goal = &destination->bounds,
                       .nodes_max = NODES_MAX,
                       .object = &search,
                       .is_goal = is_goal,
                       .reach_cm = destination->reach_cm,
                       .avoid = destination->avoid,
                       .avoid_count = destination->avoid_count,
                       .clearance_cm = AVOID_CLEARANCE_CM};
    navigator->context.is_careful = true;
    navigator->pushes_body = pushes_body;
    navigator->filter_object = follower;
    follower->scene = state->scene;
    navigator_plan(navigator, state, &query);
    if (!navigator->reaches_goal && (follower->unyielding_count > 0 ||
                                     (navigator->failed_plans == 1 && has_door(state->scene)))) {
        follower->unyielding_count = 0;
        navigator->failed_plans = 1;
        navigator_plan(navigator, state, &query);
    }
    follower->planned_for_cm = bounds_centre(destination->bounds);

    Route *route = &navigator->route;
    Waypoint end = {route->items[route->count - 1].position_cm, MOVE_TYPE_WALK, -1, -1};
    if (navigator->reaches_goal &&
        destination->find_end(destination->object, navigator->context.terrain, end.position_cm,
                              &end.position_cm))
        array_push(route, end);
}

static bool is_stale(const RouteFollower *follower, const NavState *state,
                     const Destination *destination)
{
    const Navigator *navigator = &follower->navigator;
    int32_t age_frames = state->frame - navigator->planned_frame;
    Vec3 position_cm = state->pawn.position_cm, centre_cm = bounds_centre(destination->bounds);
    if (age_frames < REPLAN_FRAMES)
        return false;
    if (vec3_distance(centre_cm, follower->planned_for_cm) >
        greater(DESTINATION_MOVED_CM, vec3_distance(position_cm, follower->planned_for_cm) / 4))
        return true;
    if (navigator_has_arrived(navigator))
        return age_frames >= RETRY_FRAMES * MIN(navigator->failed_plans + 1, RETRY_FACTOR_MAX);
    return !destination_allows(destination, position_cm,
                               navigator->route.items[navigator->next].position_cm,
                               AVOID_GAP_MIN_CM);
}

// Finding the pawn's place on the route

#define TAKE_OFF_CM 50.0 // this near the start of a jump, drop or boarding, it carries on with it
#define LANE_CM 22.0     // kept free on both sides of a shortcut
#define WAYPOINTS_BACK_MAX 3
#define GROUND_DEPTH_MAX_CM 200.0

bool destination_allows(const Destination *destination, Vec3 from_cm, Vec3 to_cm, double gap_cm)
{
    Vec3 move_cm = vec3_sub(to_cm, from_cm);
    int samples = (int)(vec3_length(move_cm) / CAPSULE_RADIUS_CM) + 1;
    double margin_cm = CAPSULE_RADIUS_CM + gap_cm;
    for (size_t i = 0; i < destination->avoid_count; i++) {
        Bounds around = destination->avoid[i];
        around.min.z -= CAPSULE_HALF_AXIS_CM;
        around.max.z += CAPSULE_HALF_AXIS_CM;
        Bounds near = {vec3_sub(around.min, (Vec3){margin_cm, margin_cm, margin_cm}),
                       vec3_add(around.max, (Vec3){margin_cm, margin_cm, margin_cm})};
        if (!ray_meets_bounds(from_cm, move_cm, &near, 1))
            continue;
        for (int n = 1; n <= samples; n++)
            if (distance_to(around, vec3_along(from_cm, move_cm, (double)n / samples)) < margin_cm)
                return false;
    }
    return true;
}

static bool has_free_lane(Terrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    Vec3 direction = vec3_unit(vec3_flat(vec3_sub(to_cm, from_cm)));
    for (int side = -1; side <= 1; side += 2) {
        Vec3 aside_cm = vec3_scale((Vec3){-direction.y, direction.x, 0}, side * LANE_CM);
        TerrainWalk walk = terrain_walk(terrain, from_cm, vec3_add(from_cm, aside_cm));
        if (walk.grounded)
            walk = terrain_walk(terrain, walk.end_cm, vec3_add(to_cm, aside_cm));
        if (!walk.grounded || walk.blocked || walk.on_edge ||
            fabs(walk.end_cm.z - to_cm.z) > STEP_HEIGHT_CM)
            return false;
    }
    return true;
}

// Whether the segment that ends at this waypoint is a walk from ground to ground.
static bool is_walk(const Route *route, size_t index)
{
    return index > 0 && index < route->count && route->items[index].move_type == MOVE_TYPE_WALK &&
           route->items[index].mover < 0 && route->items[index - 1].mover < 0;
}

// Heads for the furthest waypoint in plain reach, so that the heading follows from the position.
static void skip_waypoints(Navigator *navigator, Vec3 position_cm, const Destination *destination)
{
    const Route *route = &navigator->route;
    Terrain *terrain = navigator->context.terrain;
    while (is_walk(route, navigator->next) && is_walk(route, navigator->next + 1)) {
        const Waypoint *next = &route->items[navigator->next], *after = next + 1;
        double left_cm = horizontal_distance(position_cm, after->position_cm);
        bool has_passed = left_cm < horizontal_distance(next->position_cm, after->position_cm);
        // A shortcut could lead back to where it was stuck.
        bool may_cut = navigator->context.stuck_positions_cm.count == 0;
        if (!(may_cut &&
              destination_allows(destination, position_cm, after->position_cm,
                                 AVOID_CLEARANCE_CM) &&
              has_free_lane(terrain, position_cm, after->position_cm)) &&
            !(has_passed && terrain_can_walk(terrain, position_cm, after->position_cm) &&
              destination_allows(destination, position_cm, after->position_cm, AVOID_GAP_MIN_CM)))
            return;
        navigator_head_for(navigator, navigator->next + 1);
    }
}

// Whether the pawn is where the navigator expects it during a jump, a drop or a ride.
static bool is_on_link(const Navigator *navigator, const NavState *state)
{
    const Waypoint *to = &navigator->route.items[navigator->next], *from = to - 1;
    int ridden = movers_find_ridden(navigator->context.movers, state);
    if (ridden >= 0)
        return ridden == to->mover || ridden == from->mover;
    return from->mover < 0 &&
           vec3_distance(state->pawn.position_cm, from->position_cm) < TAKE_OFF_CM;
}

// Returns false if the route is out of reach.
static bool rejoin(Navigator *navigator, const NavState *state)
{
    const Route *route = &navigator->route;
    if (route->count < 2)
        return vec3_distance(state->pawn.position_cm, route->items[0].position_cm) < TAKE_OFF_CM;
    size_t next = MIN(navigator->next, route->count - 1);
    navigator_head_for(navigator, next);
    if (!is_walk(route, next) && is_on_link(navigator, state))
        return true;
    if (movers_find_ridden(navigator->context.movers, state) >= 0)
        return false;
    // It may have run past a bend, or have crossed a link in its own way.
    for (size_t back = 0; back <= WAYPOINTS_BACK_MAX + 1 && back <= next; back++) {
        size_t index = back == 0 ? next : back == 1 ? next + 1 : next + 1 - back;
        if (is_walk(route, index) &&
            terrain_can_walk(navigator->context.terrain, state->pawn.position_cm,
                             route->items[index].position_cm)) {
            navigator_head_for(navigator, index);
            return true;
        }
    }
    return false;
}

// A pawn that hops about is routed from the ground below it.
static NavState put_on_ground(const Navigator *navigator, const NavState *state)
{
    NavState grounded = *state;
    Vec3 ground_cm;
    bool is_jumping = navigator->has_route && !navigator_has_arrived(navigator) &&
                      !is_walk(&navigator->route, navigator->next);
    if (!state->pawn.grounded && !is_jumping && navigator->context.terrain &&
        nav_link_fall(navigator->context.terrain, state->pawn.position_cm, GROUND_DEPTH_MAX_CM,
                      &ground_cm)) {
        grounded.pawn.position_cm = ground_cm;
        grounded.pawn.grounded = true;
    }
    return grounded;
}

// Steering

#define LOOK_AHEAD_CM 110.0
#define SIDESTEP_CM 40.0
#define SIDESTEP_TURN_DEG 22.5

static Vec3 look_ahead(const Navigator *navigator, Vec3 position_cm)
{
    double left_cm = LOOK_AHEAD_CM;
    for (size_t i = navigator->next; i < navigator->route.count && left_cm > 0; i++) {
        Vec3 segment_cm = vec3_flat(vec3_sub(navigator->route.items[i].position_cm, position_cm));
        position_cm = vec3_add(position_cm, vec3_limit(segment_cm, left_cm));
        left_cm -= vec3_length(segment_cm);
    }
    return position_cm;
}

// The search slides along walls, so the straight way to a waypoint may catch on a door frame.
static Vec3 step_around(const Navigator *navigator, Vec3 position_cm, Vec3 move)
{
    Terrain *terrain = navigator->context.terrain;
    Vec3 to_cm = navigator->route.items[navigator->next].position_cm;
    Vec3 probe_cm = vec3_scale(vec3_unit(move), SIDESTEP_CM);
    if (vec3_length(move) == 0 ||
        terrain_sweep(terrain, position_cm, vec3_add(position_cm, probe_cm), NULL) ||
        terrain_can_walk(terrain, position_cm, to_cm))
        return move;
    for (int n = 2; n < 10; n++) {
        int turns = n % 2 ? -(n / 2) : n / 2;
        Basis turn = basis_from_view(0, turns * SIDESTEP_TURN_DEG);
        TerrainWalk walk = terrain_walk(terrain, position_cm,
                                        vec3_add(position_cm, basis_to_world(&turn, probe_cm)));
        if (walk.grounded && !walk.on_edge && terrain_can_walk(terrain, walk.end_cm, to_cm))
            return basis_to_world(&turn, move);
    }
    return move;
}

Steering route_follower_steer(RouteFollower *follower, const NavState *state,
                              const Destination *destination, bool was_obeyed, double throttle)
{
    Navigator *navigator = &follower->navigator;
    NavState standing =
        was_obeyed && navigator->has_route ? *state : put_on_ground(navigator, state);
    if (!standing.pawn.grounded) {
        navigator->has_jumped = true;
    } else {
        if (navigator_needs_route(navigator, &standing) ||
            (!was_obeyed && !rejoin(navigator, &standing)) ||
            is_stale(follower, &standing, destination))
            plan(follower, &standing, destination);
        skip_waypoints(navigator, standing.pawn.position_cm, destination);
    }
    Steering steering = navigator_steer(navigator, state, throttle);
    if (route_follower_is_stuck(follower))
        find_unyielding(follower, state);
    if (!steering.is_precise && navigator->has_route && is_walk(&navigator->route, navigator->next))
        steering.move = step_around(navigator, state->pawn.position_cm, steering.move);
    steering.ahead_cm = navigator->has_route ? look_ahead(navigator, state->pawn.position_cm)
                                             : state->pawn.position_cm;
    return steering;
}
