#include "common/nav/crowd.h"

#include <assert.h>

#include "common/base/unshare.h"
#include "common/sim/ground.h"

#define GRID_NODES_MAX 60000 // and then it starts again
#define FLOOR_DEPTH_MAX_CM 1000.0
#define POINT_WITHIN_CM 30.0
#define TOUCH_DEPTH_CM 4.0

// Targets

static Vec3 standing_place(const World *world, Vec3 point_cm)
{
    return ground_standing_place(&world->scene, point_cm, FLOOR_DEPTH_MAX_CM);
}

// Returns NULL unless the target is a pawn or a character.
static const PawnState *walker_of(const World *world, NavTarget target)
{
    if (target.kind == TARGET_PAWN)
        return &world->pawns.items[target.id].state;
    const Character *other = target.kind == TARGET_ACTOR ? character_find(world, target.id) : NULL;
    return other ? &other->state : NULL;
}

static bool is_gone(const World *world, NavTarget target)
{
    if (target.kind == TARGET_PAWN)
        return world->pawns.items[target.id].end_reason != END_NONE;
    if (target.kind != TARGET_ACTOR)
        return target.kind == TARGET_NONE;
    const Actor *actor = scene_actor(&world->scene, target.id);
    return !actor || (actor->flags & ACTOR_DESTROYED);
}

static NavGoal goal_of(const World *world, const MoveOrder *order)
{
    NavGoal goal = {.actor = ACTOR_NONE, .flees = order->flees};
    const PawnState *walker = walker_of(world, order->target);
    if (walker) {
        Vec3 centre_cm =
            walker->grounded ? walker->position_cm : standing_place(world, walker->position_cm);
        goal.bounds = (Bounds){centre_cm, centre_cm};
        goal.within_cm = greater(order->within_cm, CHARACTER_TOUCH_CM - TOUCH_DEPTH_CM);
    } else if (order->target.kind == TARGET_ACTOR) {
        const Actor *actor = scene_actor(&world->scene, order->target.id);
        // It stops just short of a solid, and steps into anything else.
        double touch_cm =
            CAPSULE_RADIUS_CM +
            (actor->flags & ACTOR_BLOCKS_PAWNS ? TOUCH_DEPTH_CM : -CAPSULE_RADIUS_CM / 2);
        goal.bounds = actor->bounds;
        goal.actor = actor->id;
        goal.within_cm = greater(order->within_cm, touch_cm);
    } else {
        Vec3 centre_cm = standing_place(world, order->target.point_cm);
        goal.bounds = (Bounds){centre_cm, centre_cm};
        goal.within_cm = order->within_cm > 0 ? order->within_cm : POINT_WITHIN_CM;
    }
    return goal;
}

static Vec3 position_of(const World *world, NavTarget target)
{
    const PawnState *walker = walker_of(world, target);
    if (walker)
        return walker->position_cm;
    return target.kind == TARGET_ACTOR
               ? bounds_centre(scene_actor(&world->scene, target.id)->bounds)
               : target.point_cm;
}

// Orders

size_t crowd_unshare(Crowd *crowd)
{
    size_t bytes = array_unshare(&crowd->agents) + nav_grid_unshare(&crowd->grid) +
                   grid_search_unshare(&crowd->search) + grid_search_unshare(&crowd->query);
    array_for_each (agent, &crowd->agents)
        bytes += array_unshare(&agent->path);
    return bytes;
}

void crowd_free(Crowd *crowd)
{
    array_for_each (agent, &crowd->agents)
        array_free(&agent->path);
    array_free(&crowd->agents);
    nav_grid_free(&crowd->grid);
    grid_search_free(&crowd->search);
    grid_search_free(&crowd->query);
}

CrowdAgent *crowd_agent(Crowd *crowd, ActorId actor)
{
    size_t index = array_lower_bound(&crowd->agents, actor, actor);
    if (index == crowd->agents.count)
        array_push(&crowd->agents, (CrowdAgent){actor, CHARACTER_SPEED_DEFAULT_CM_S});
    return &crowd->agents.items[index];
}

void crowd_order(Crowd *crowd, CrowdAgent *agent, MoveOrder order)
{
    const MoveOrder was = agent->order;
    agent->order = order;
    if (order.target.kind == was.target.kind && order.target.id == was.target.id &&
        order.within_cm == was.within_cm && order.flees == was.flees) {
        if (vec3_distance(order.target.point_cm, was.target.point_cm) == 0)
            return;
    } else {
        agent->path.count = agent->next = 0;
        crowd->is_searching &= crowd->searcher != agent->actor;
    }
    agent->status = order.target.kind == TARGET_NONE ? MOVE_IDLE : MOVE_MOVING;
    agent->announced_status = agent->status;
    agent->needs_route = agent->status == MOVE_MOVING;
    agent->is_straight = false;
}

// Planning

#define REPLAN_FRAMES 8
#define NO_ROUTE_REPLAN_FRAMES 30
#define STRAIGHT_CHECK_FRAMES 8
// A route is out of date once its target has moved by this, plus this share of its distance.
#define TARGET_MOVE_CM 30.0
#define TARGET_MOVE_SHARE 0.2
// One that has arrived sets out again once it is this much farther off.
#define ARRIVAL_SLACK_CM 3.0

static void update_grid(Crowd *crowd, const World *world)
{
    if (crowd->grid.nodes.count > GRID_NODES_MAX) {
        nav_grid_free(&crowd->grid);
        crowd->is_searching = false;
    }
    nav_grid_update(&crowd->grid, &world->scene);
}

// One frame's planning.
typedef struct Planner {
    Crowd *crowd;
    World *world;
    int64_t work_max;
    bool has_updated_grid;
} Planner;

// Returns whether this frame has any work left, and then makes the grid ready for it.
static bool may_work(Planner *planner)
{
    if (planner->crowd->grid.work > planner->work_max)
        return false;
    if (!planner->has_updated_grid)
        update_grid(planner->crowd, planner->world);
    planner->has_updated_grid = true;
    return true;
}

static void head_for(CrowdAgent *agent, size_t next)
{
    agent->next = next;
    agent->is_next_far = false;
    agent->nearest_cm = INFINITY;
    agent->stalled_frames = 0;
}

static void check_straight(Planner *planner, CrowdAgent *agent, const NavGoal *goal,
                           Vec3 position_cm)
{
    Vec3 end_cm;
    bool was_straight = agent->is_straight;
    agent->is_straight =
        nav_goal_is_straight_ahead(goal, &planner->crowd->grid, position_cm, &end_cm);
    if (agent->is_straight) {
        agent->status = MOVE_MOVING;
        agent->path.count = 0;
        head_for(agent, 0);
    }
    agent->needs_route = !agent->is_straight && (agent->needs_route || was_straight);
}

static bool is_route_outdated(Planner *planner, const CrowdAgent *agent, const NavGoal *goal,
                              Vec3 position_cm)
{
    bool has_failed = agent->status == MOVE_NO_ROUTE;
    int32_t age_frames = planner->world->frame - agent->planned_frame;
    if (age_frames < (has_failed ? NO_ROUTE_REPLAN_FRAMES : REPLAN_FRAMES))
        return false;
    Vec3 target_cm = bounds_centre(goal->bounds);
    double moved_cm = vec3_distance(target_cm, agent->planned_for_cm);
    if (moved_cm > TARGET_MOVE_CM + TARGET_MOVE_SHARE * vec3_distance(target_cm, position_cm))
        return true;
    if (!has_failed)
        return agent->next >= agent->path.count;
    return age_frames % NO_ROUTE_REPLAN_FRAMES == 0 && may_work(planner) &&
           (moved_cm > TARGET_MOVE_CM ||
            planner->crowd->grid.change_count != agent->planned_change_count);
}

static void update_status(Planner *planner, CrowdAgent *agent, const PawnState *state)
{
    Crowd *crowd = planner->crowd;
    const World *world = planner->world;
    if (is_gone(world, agent->order.target)) {
        crowd_order(crowd, agent, (MoveOrder){0});
        return;
    }
    NavGoal goal = goal_of(world, &agent->order), loose = goal;
    if (agent->status == MOVE_ARRIVED)
        loose.within_cm += goal.flees ? -ARRIVAL_SLACK_CM : ARRIVAL_SLACK_CM;
    if (nav_goal_is_met(&loose, &crowd->grid, &world->scene, state->position_cm)) {
        agent->status = MOVE_ARRIVED;
        agent->path.count = 0;
        agent->needs_route = agent->is_straight = false;
        return;
    }
    if (agent->status == MOVE_ARRIVED) {
        agent->status = MOVE_MOVING;
        agent->needs_route = true;
    }
    if (!state->grounded)
        return;
    if (!agent->is_straight && !agent->needs_route)
        agent->needs_route = is_route_outdated(planner, agent, &goal, state->position_cm);
    // Those that chase take turns, so that one frame does not have all their checks.
    if (agent->is_straight && (world->frame + agent->actor) % STRAIGHT_CHECK_FRAMES == 0 &&
        may_work(planner))
        check_straight(planner, agent, &goal, state->position_cm);
}

// They take turns, from the one after the last. Returns whether a search has begun.
static bool start_search(Planner *planner)
{
    Crowd *crowd = planner->crowd;
    size_t first = array_lower_bound(&crowd->agents, actor, crowd->searcher + 1);
    for (size_t i = 0; i < crowd->agents.count; i++) {
        CrowdAgent *agent = &crowd->agents.items[(first + i) % crowd->agents.count];
        const PawnState *state = &character_find(planner->world, agent->actor)->state;
        if (!agent->needs_route || !state->grounded || !may_work(planner))
            continue;
        NavGoal goal = goal_of(planner->world, &agent->order);
        crowd->searcher = agent->actor;
        check_straight(planner, agent, &goal, state->position_cm);
        if (agent->is_straight)
            continue;
        agent->planned_for_cm = bounds_centre(goal.bounds);
        agent->planned_change_count = crowd->grid.change_count;
        grid_search_start(&crowd->search, &crowd->grid, state->position_cm, &goal);
        return true;
    }
    return false;
}

static void adopt_route(Planner *planner)
{
    Crowd *crowd = planner->crowd;
    CrowdAgent *agent = crowd_agent(crowd, crowd->searcher);
    if (!agent->needs_route)
        return;
    grid_search_trace(&crowd->search, &crowd->grid, &agent->path);
    head_for(agent, agent->path.count > 1);
    // Its order may have a new point by now.
    bool is_current = agent->order.target.kind != TARGET_POINT ||
                      horizontal_distance(agent->order.target.point_cm, agent->planned_for_cm) == 0;
    agent->status = crowd->search.has_arrived || !is_current ? MOVE_MOVING : MOVE_NO_ROUTE;
    agent->needs_route = !is_current;
    agent->planned_frame = planner->world->frame;
}

static void run_searches(Planner *planner)
{
    Crowd *crowd = planner->crowd;
    if (crowd->is_searching && !may_work(planner))
        return;
    while (crowd->is_searching || start_search(planner)) {
        crowd->is_searching =
            !grid_search_continue(&crowd->search, &crowd->grid, planner->work_max);
        if (crowd->is_searching)
            return;
        adopt_route(planner);
    }
}

// Steering

#define POINT_REACH_CM 12.0
#define PROGRESS_MIN_CM 2.0
#define STALL_FRAMES 20
#define TURN_MAX_DEG 15.0 // in one frame
#define AVOID_CM 90.0
#define GIVE_WAY_CM 76.0
#define PASSING_BIAS 0.3

// The level offset to where it should go now, which may be zero.
static Vec3 follow_path(Planner *planner, CrowdAgent *agent, Vec3 position_cm)
{
    const NavPath *path = &agent->path;
    double reach_cm = POINT_REACH_CM + agent->speed_cm_s / FRAMES_PER_SECOND;
    if (agent->next < path->count && horizontal_distance(position_cm, path->items[agent->next]) <
                                         (agent->next + 1 < path->count ? reach_cm : 1))
        head_for(agent, agent->next + 1);
    if (agent->next >= path->count)
        return (Vec3){0, 0, 0};
    if (!agent->is_next_far && may_work(planner)) {
        head_for(agent, nav_path_skip_ahead(path, agent->next, &planner->crowd->grid, position_cm));
        agent->is_next_far = true;
    }
    Vec3 offset_cm = vec3_flat(vec3_sub(path->items[agent->next], position_cm));
    if (vec3_length(offset_cm) < agent->nearest_cm - PROGRESS_MIN_CM) {
        agent->nearest_cm = vec3_length(offset_cm);
        agent->stalled_frames = 0;
    } else if (++agent->stalled_frames > STALL_FRAMES) {
        // One with no route has come as near as it can.
        head_for(agent, agent->status == MOVE_NO_ROUTE ? path->count : agent->next);
        agent->needs_route |= agent->status != MOVE_NO_ROUTE;
    }
    return offset_cm;
}

static Vec3 offset_to_go(Planner *planner, CrowdAgent *agent, Vec3 position_cm)
{
    if (agent->status == MOVE_IDLE || agent->status == MOVE_ARRIVED)
        return (Vec3){0, 0, 0};
    if (!agent->is_straight)
        return follow_path(planner, agent, position_cm);
    NavGoal goal = goal_of(planner->world, &agent->order);
    return vec3_flat(vec3_sub(nearest_in(goal.bounds, position_cm), position_cm));
}

// Turns a direction that leads into another walker along its side. Two that meet head on each keep
// to their right.
static Vec3 passing(Vec3 direction, Vec3 position_cm, const PawnState *other)
{
    Vec3 offset_cm = vec3_sub(other->position_cm, position_cm);
    if (vec3_dot(offset_cm, offset_cm) > AVOID_CM * AVOID_CM)
        return direction;
    Vec3 toward = vec3_unit(vec3_flat(offset_cm)), right = {-toward.y, toward.x, 0};
    if (vec3_dot(direction, toward) <= 0)
        return direction;
    double aside = vec3_dot(direction, right);
    return vec3_scale(right, aside < -PASSING_BIAS / 4 ? lesser(aside, -PASSING_BIAS)
                                                       : greater(aside, PASSING_BIAS));
}

// Of two that are under way, the one with less of its route left goes first. That is a total order,
// so a crowd cannot jam in a doorway.
static bool goes_first(const CrowdAgent *agent, const CrowdAgent *other)
{
    return agent->left_cm != other->left_cm ? agent->left_cm < other->left_cm
                                            : agent->actor < other->actor;
}

// Away and to the side, if the other is under way and all but touches it. Otherwise zero.
static Vec3 giving_way(Vec3 position_cm, const PawnState *other, Vec3 its_direction)
{
    Vec3 offset_cm = vec3_sub(position_cm, other->position_cm);
    if (vec3_dot(offset_cm, offset_cm) > GIVE_WAY_CM * GIVE_WAY_CM ||
        vec3_length(its_direction) == 0)
        return (Vec3){0, 0, 0};
    Vec3 away = vec3_unit(vec3_flat(offset_cm)), right = {-its_direction.y, its_direction.x, 0};
    return vec3_along(away, right, vec3_dot(away, right) > 0 ? 0.5 : -0.5);
}

static Vec3 avoid_others(const Planner *planner, const CrowdAgent *agent, Vec3 position_cm,
                         Vec3 direction)
{
    const World *world = planner->world;
    const PawnState *target = agent->order.flees ? NULL : walker_of(world, agent->order.target);
    array_for_each (pawn, &world->pawns)
        if (pawn->present && &pawn->state != target)
            direction = passing(direction, position_cm, &pawn->state);
    Vec3 retreat = {0, 0, 0};
    for (size_t i = 0; i < world->characters.list.count; i++) {
        const Character *other = &world->characters.list.items[i];
        const CrowdAgent *its_agent = &planner->crowd->agents.items[i];
        Vec3 offset_cm = vec3_sub(other->state.position_cm, position_cm);
        if (vec3_dot(offset_cm, offset_cm) > AVOID_CM * AVOID_CM || its_agent == agent ||
            &other->state == target || !character_is_solid(world, other) ||
            (its_agent->left_cm > 0 && goes_first(agent, its_agent)))
            continue;
        direction = passing(direction, position_cm, &other->state);
        retreat = vec3_add(retreat, giving_way(position_cm, &other->state, its_agent->direction));
    }
    return vec3_length(retreat) > 0 ? vec3_unit(retreat) : direction;
}

static void steer(Planner *planner, CrowdAgent *agent, Character *character)
{
    const World *world = planner->world;
    const PawnState *state = &character->state;
    Vec3 offset_cm = offset_to_go(planner, agent, state->position_cm);
    Vec3 direction = vec3_unit(offset_cm), ahead_cm = offset_cm;
    size_t cells_left = agent->path.count - MIN(agent->next + 1, agent->path.count);
    bool is_under_way = vec3_length(offset_cm) > 0 && agent->speed_cm_s > 0;
    agent->left_cm =
        is_under_way ? vec3_length(offset_cm) + NAV_GRID_CELL_CM * (double)cells_left : 0;
    if (is_under_way && character_is_solid(world, character))
        direction = avoid_others(planner, agent, state->position_cm, direction);
    agent->direction = is_under_way ? direction : (Vec3){0, 0, 0};
    // It slows so as not to overshoot.
    double speed_cm_s = lesser(agent->speed_cm_s, vec3_length(offset_cm) * FRAMES_PER_SECOND / 2);
    Vec3 move = vec3_scale(direction, speed_cm_s / TOP_SPEED_CM_S);
    Basis axes = basis_from_view(0, state->yaw_deg);
    character->action.move_forward = (float)vec3_dot(move, axes.forward);
    character->action.move_right = (float)vec3_dot(move, axes.right);

    if (!is_gone(world, agent->facing))
        ahead_cm = vec3_flat(vec3_sub(position_of(world, agent->facing), state->position_cm));
    if (vec3_length(ahead_cm) < POINT_REACH_CM)
        return;
    double turn_deg = wrap_180_deg(atan2_deg(ahead_cm.y, ahead_cm.x) - state->yaw_deg);
    if (fabs(turn_deg) > 0.01)
        character->action.look_yaw =
            (float)(clamp(turn_deg, -TURN_MAX_DEG, TURN_MAX_DEG) / LOOK_DEG_PER_UNIT);
}

static void forget_destroyed(Crowd *crowd, const World *world)
{
    size_t kept = 0;
    array_for_each (agent, &crowd->agents) {
        if (character_find(world, agent->actor)) {
            crowd->agents.items[kept++] = *agent;
        } else {
            crowd->is_searching &= crowd->searcher != agent->actor;
            array_free(&agent->path);
        }
    }
    crowd->agents.count = kept;
}

void crowd_steer(Crowd *crowd, World *world)
{
    if (crowd->agents.count == 0)
        return;
    characters_follow_actors(world);
    forget_destroyed(crowd, world);
    assert(crowd->agents.count == world->characters.list.count);
    Planner planner = {crowd, world, crowd->grid.work + CROWD_WORK_PER_FRAME - crowd->work_owed};
    // Searches come between the two, and leave the agents' steering some of the work.
    array_for_each (agent, &crowd->agents)
        update_status(&planner, agent, &character_find(world, agent->actor)->state);
    planner.work_max -= CROWD_WORK_PER_FRAME / 4;
    run_searches(&planner);
    planner.work_max += CROWD_WORK_PER_FRAME / 4;
    array_for_each (agent, &crowd->agents)
        steer(&planner, agent, character_find(world, agent->actor));
    crowd->work_owed = MAX(crowd->grid.work - planner.work_max, 0);
}

// Paths for scripts

static PathResult search_cells(Crowd *crowd, Vec3 from_cm, const NavGoal *goal, int64_t work_max,
                               NavPath *cells)
{
    Vec3 end_cm;
    if (nav_grid_node_at(&crowd->grid, from_cm) == NAV_NODE_NONE)
        return PATH_NONE;
    if (nav_goal_is_straight_ahead(goal, &crowd->grid, from_cm, &end_cm)) {
        array_push(cells, end_cm);
        return PATH_FOUND;
    }
    grid_search_start(&crowd->query, &crowd->grid, from_cm, goal);
    if (!grid_search_continue(&crowd->query, &crowd->grid, work_max))
        return PATH_TOO_COSTLY;
    grid_search_trace(&crowd->query, &crowd->grid, cells);
    return crowd->query.has_arrived ? PATH_FOUND : PATH_NONE;
}

PathResult crowd_find_path(Crowd *crowd, const World *world, NavTarget from, MoveOrder to,
                           int64_t work_max, NavPath *corners)
{
    if (is_gone(world, from) || is_gone(world, to.target))
        return PATH_NONE;
    update_grid(crowd, world);
    NavGoal goal = goal_of(world, &to);
    const PawnState *walker = walker_of(world, from);
    Vec3 at_cm = walker && walker->grounded ? walker->position_cm
                                            : standing_place(world, position_of(world, from));
    NavPath cells = {0};
    PathResult result = search_cells(crowd, at_cm, &goal, work_max, &cells);
    // It ends on a point, a pawn or a character, unless it was asked to end short of it.
    if (result == PATH_FOUND && goal.actor == ACTOR_NONE && to.within_cm == 0)
        cells.items[cells.count - 1] = goal.bounds.min;
    corners->count = 0;
    array_push(corners, raised(at_cm, -STANDING_HEIGHT_CM));
    for (size_t next = 0; result == PATH_FOUND && next < cells.count; next++) {
        next = nav_path_skip_ahead(&cells, next, &crowd->grid, at_cm);
        at_cm = cells.items[next];
        array_push(corners, raised(at_cm, -STANDING_HEIGHT_CM));
        result = crowd->grid.work > work_max ? PATH_TOO_COSTLY : result;
    }
    array_free(&cells);
    return result;
}
