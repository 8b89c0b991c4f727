#include "common/nav/grid_search.h"

#include "common/base/unshare.h"

#define HEURISTIC_WEIGHT 1.2
#define HEIGHT_TOLERANCE_CM 120.0
#define STRAIGHT_MAX_CM 1500.0
#define SKIPPED_POINTS_MAX 32
#define EXPANSION_WORK 30

#define FLEE_NODES_MAX 1500
// One that flees passes this near to what it flees only if it must.
#define DANGER_CM 250.0
#define DANGER_COST_FACTOR 6.0

static double distance_cm(const NavGoal *goal, Vec3 position_cm)
{
    return horizontal_distance(nearest_in(goal->bounds, position_cm), position_cm);
}

bool nav_goal_is_met(const NavGoal *goal, NavGrid *grid, const Scene *scene, Vec3 position_cm)
{
    if (goal->flees)
        return distance_cm(goal, position_cm) >= goal->within_cm;
    Vec3 nearest_cm = nearest_in(goal->bounds, position_cm);
    return distance_cm(goal, position_cm) <= goal->within_cm &&
           fabs(nearest_cm.z - position_cm.z) <= greater(HEIGHT_TOLERANCE_CM, goal->within_cm) &&
           nav_has_line(grid, scene, position_cm, nearest_cm, goal->actor);
}

bool nav_goal_is_straight_ahead(const NavGoal *goal, NavGrid *grid, Vec3 from_cm, Vec3 *end_cm)
{
    Vec3 offset_cm = vec3_flat(vec3_sub(nearest_in(goal->bounds, from_cm), from_cm));
    double length_cm = greater(vec3_length(offset_cm) - goal->within_cm + 1, 0);
    if (goal->flees || length_cm > STRAIGHT_MAX_CM)
        return false;
    TerrainWalk walk =
        nav_grid_walk(grid, from_cm, vec3_add(from_cm, vec3_limit(offset_cm, length_cm)));
    *end_cm = walk.end_cm;
    return walk.grounded && !walk.blocked && nav_goal_is_met(goal, grid, grid->scene, walk.end_cm);
}

static double left_cm(const NavGoal *goal, Vec3 position_cm)
{
    return goal->flees ? goal->within_cm - distance_cm(goal, position_cm)
                       : distance_to(goal->bounds, position_cm) - goal->within_cm;
}

size_t grid_search_unshare(GridSearch *search)
{
    return array_unshare(&search->visits) + array_unshare(&search->open_list);
}

void grid_search_free(GridSearch *search)
{
    array_free(&search->visits);
    array_free(&search->open_list);
}

static void reach_node(GridSearch *search, const NavGrid *grid, int32_t node, int32_t parent,
                       double cost_cm)
{
    while (search->visits.count <= (size_t)node)
        array_push(&search->visits, (GridVisit){0});
    GridVisit *visit = &search->visits.items[node];
    if (visit->search == search->number && (visit->is_closed || visit->cost_cm <= (float)cost_cm))
        return;
    *visit = (GridVisit){search->number, parent, (float)cost_cm};
    double estimate_cm =
        cost_cm + HEURISTIC_WEIGHT * left_cm(&search->goal, grid->nodes.items[node].position_cm);
    open_list_push(&search->open_list, (OpenNode){(float)estimate_cm, node});
}

void grid_search_start(GridSearch *search, NavGrid *grid, Vec3 from_cm, const NavGoal *goal)
{
    search->goal = *goal;
    search->number++;
    search->open_list.count = 0;
    search->closed_count = 0;
    search->best = NAV_NODE_NONE;
    search->best_left_cm = INFINITY;
    search->has_arrived = false;
    int32_t start = nav_grid_node_at(grid, from_cm);
    if (start != NAV_NODE_NONE)
        reach_node(search, grid, start, NAV_NODE_NONE, 0);
}

// The grid may miss a small goal, so the last part is a straight walk.
static bool try_goal(GridSearch *search, NavGrid *grid, Vec3 position_cm)
{
    const NavGoal *goal = &search->goal;
    search->end_cm = position_cm;
    if (goal->flees)
        return left_cm(goal, position_cm) <= 0;
    return distance_cm(goal, position_cm) <= goal->within_cm + NAV_GRID_CELL_CM &&
           nav_goal_is_straight_ahead(goal, grid, position_cm, &search->end_cm);
}

static void expand(GridSearch *search, NavGrid *grid, int32_t node)
{
    const NavGoal *goal = &search->goal;
    Vec3 position_cm = grid->nodes.items[node].position_cm;
    double cost_cm = search->visits.items[node].cost_cm;
    search->visits.items[node].is_closed = true;
    search->closed_count++;
    grid->work += EXPANSION_WORK;
    search->has_arrived = try_goal(search, grid, position_cm);
    if (search->has_arrived || left_cm(goal, position_cm) < search->best_left_cm) {
        search->best = node;
        search->best_left_cm = left_cm(goal, position_cm);
    }
    double factor =
        goal->flees && distance_cm(goal, position_cm) < DANGER_CM ? DANGER_COST_FACTOR : 1;
    for (int direction = 0; direction < NAV_GRID_DIRECTIONS && !search->has_arrived; direction++) {
        int32_t next = nav_grid_link(grid, node, direction);
        if (next != NAV_NODE_NONE)
            reach_node(
                search, grid, next, node,
                cost_cm + factor * vec3_distance(position_cm, grid->nodes.items[next].position_cm));
    }
}

bool grid_search_continue(GridSearch *search, NavGrid *grid, int64_t work_max)
{
    int32_t nodes_max = search->goal.flees ? FLEE_NODES_MAX : GRID_SEARCH_NODES_MAX;
    while (!search->has_arrived && search->open_list.count > 0 &&
           search->closed_count < nodes_max) {
        if (grid->work > work_max)
            return false;
        int32_t node = open_list_pop(&search->open_list).index;
        if (!search->visits.items[node].is_closed)
            expand(search, grid, node);
    }
    return true;
}

void grid_search_trace(const GridSearch *search, const NavGrid *grid, NavPath *path)
{
    const GridVisit *visits = search->visits.items;
    size_t count = 0;
    for (int32_t node = search->best; node != NAV_NODE_NONE; node = visits[node].parent)
        count++;
    path->count = 0;
    array_reserve(path, count);
    path->count = count;
    for (int32_t node = search->best; node != NAV_NODE_NONE; node = visits[node].parent)
        path->items[--count] = grid->nodes.items[node].position_cm;
    if (search->has_arrived)
        array_push(path, search->end_cm);
}

size_t nav_path_skip_ahead(const NavPath *path, size_t next, NavGrid *grid, Vec3 from_cm)
{
    size_t count = MIN(path->count - 1 - next, SKIPPED_POINTS_MAX);
    while (count > 0 && !nav_grid_is_straight(grid, from_cm, path->items[next + count]))
        count = count * 2 / 3;
    return next + count;
}
