// A* over a grid that is explored from the start, so a world needs no navigation mesh. Edges are
// evaluated lazily, with the real movement code, when they leave the open list. The first position
// reached in a cell represents that cell.
#include "common/nav/route.h"

#include "common/base/map.h"
#include "common/nav/open_list.h"

// Position costs

#define TOUCH_CM 15.0
#define STUCK_RADIUS_CM 90.0

#define COST_PLATFORM_PATH 200.0
#define COST_STUCK 1000.0
#define COST_NEAR_AVOIDED 1000.0
#define COST_TOUCH_AVOIDED 20000.0

// Whether a platform stops at that position.
static bool is_in_platform_path(const Movers *movers, Vec3 position_cm)
{
    array_for_each (mover, &movers->list) {
        for (int stop = 0; mover_is_platform(mover) && stop < mover->stop_count; stop++) {
            Bounds top = mover_top(mover, mover->stops[stop].centre_cm);
            if (horizontal_distance(nearest_in(top, position_cm), position_cm) < CAPSULE_RADIUS_CM)
                return true;
        }
    }
    return false;
}

// The extra cost of a position, in centimetres of walking: a platform may come down on it, the bot
// has been stuck there, or the query avoids it.
static double route_risk_cm(const SearchContext *context, const PathQuery *query, Vec3 position_cm)
{
    double cost_cm = is_in_platform_path(context->movers, position_cm) ? COST_PLATFORM_PATH : 0;
    array_for_each (stuck_cm, &context->stuck_positions_cm)
        if (vec3_distance(*stuck_cm, position_cm) < STUCK_RADIUS_CM)
            cost_cm += COST_STUCK;
    double gap_cm = INFINITY;
    for (size_t i = 0; i < query->avoid_count; i++) {
        Bounds around = query->avoid[i];
        around.min.z -= CAPSULE_HALF_AXIS_CM;
        around.max.z += CAPSULE_HALF_AXIS_CM;
        gap_cm = lesser(gap_cm, distance_to(around, position_cm) - CAPSULE_RADIUS_CM);
    }
    if (gap_cm < TOUCH_CM)
        cost_cm += query->goal ? COST_TOUCH_AVOIDED : INFINITY;
    else if (gap_cm < query->clearance_cm)
        cost_cm += COST_NEAR_AVOIDED;
    return cost_cm;
}

// A* search

#define DIRECTION_COUNT 8
#define CELL_HEIGHT_CM 50.0
#define HEURISTIC_WEIGHT 1.3 // weighted A*: a quicker search, for a longer route
#define FALL_MAX_CM 600.0
#define CLIMB_MAX_CM 130.0
#define HOP_MAX_CM 130.0
#define FELL_BELOW_CM (-300.0)

// What each is worth in centimetres of walking.
#define COST_WALL 60.0
#define COST_EDGE 150.0
#define COST_JUMP 300.0
#define COST_DROP 150.0
#define COST_RIDE 600.0
#define COST_IRREVERSIBLE 4000.0

#define DIAGONAL 0.7071067811865476
static const Vec3 DIRECTIONS[DIRECTION_COUNT] = {
    {1, 0},  {DIAGONAL, DIAGONAL},   {0, 1},  {-DIAGONAL, DIAGONAL},
    {-1, 0}, {-DIAGONAL, -DIAGONAL}, {0, -1}, {DIAGONAL, -DIAGONAL}};
static const int CELL_STEP[DIRECTION_COUNT][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                                  {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

typedef enum OpenNodeKind {
    OPEN_NODE_ARRIVE,
    OPEN_NODE_WALK,
    OPEN_NODE_JUMP
} OpenNodeKind;

typedef enum Stance {
    STANCE_FIRM,
    STANCE_AT_WALL,
    STANCE_ON_EDGE
} Stance;

typedef struct SearchNode {
    Waypoint at;
    int32_t parent;
    double cost_cm;
    Stance stance;
    bool is_irreversible; // taken only toward the goal, or if nothing else is left
} SearchNode;

typedef struct Cell {
    int64_t x, y, z;
} Cell;

typedef struct Search {
    const SearchContext *context;
    const PathQuery *query;
    Vec3 origin_cm;
    double lowest_cm;
    Array(SearchNode) nodes;
    OpenList open_list;
    Map closed; // cells, and the stops of platforms
    int32_t best;
    double best_score_cm;
    bool has_arrived;
    size_t wall_count; // of walks that were blocked
} Search;

static Cell cell_of(const Search *search, Vec3 position_cm)
{
    Vec3 offset_cm = vec3_sub(position_cm, search->origin_cm);
    double spacing_cm = search->context->spacing_cm;
    return (Cell){(int64_t)floor(offset_cm.x / spacing_cm + 0.5),
                  (int64_t)floor(offset_cm.y / spacing_cm + 0.5),
                  (int64_t)floor(offset_cm.z / CELL_HEIGHT_CM + 0.5)};
}

static uint64_t cell_key(Cell cell)
{
    const uint64_t mask = (1 << 21) - 1;
    return ((uint64_t)cell.x & mask) << 42 | ((uint64_t)cell.y & mask) << 21 |
           ((uint64_t)cell.z & mask);
}

static uint64_t key_of(const Search *search, const Waypoint *at)
{
    if (at->mover < 0)
        return cell_key(cell_of(search, at->position_cm));
    return UINT64_C(1) << 63 | (uint64_t)at->mover << 8 | (uint8_t)at->stop;
}

static bool is_closed(const Search *search, const Waypoint *at)
{
    return map_get(&search->closed, key_of(search, at)) != NULL;
}

static Waypoint on_ground(Vec3 position_cm, MoveType move_type)
{
    return (Waypoint){position_cm, move_type, -1, -1};
}

// The middle of the next cell in that direction. Returns false if that cell is closed.
static bool find_neighbour(const Search *search, Cell cell, int direction, Vec3 *middle_cm)
{
    cell.x += CELL_STEP[direction][0];
    cell.y += CELL_STEP[direction][1];
    middle_cm->x = search->origin_cm.x + (double)cell.x * search->context->spacing_cm;
    middle_cm->y = search->origin_cm.y + (double)cell.y * search->context->spacing_cm;
    return !map_get(&search->closed, cell_key(cell));
}

static void enqueue(Search *search, OpenNodeKind kind, int32_t index, int direction, Vec3 end_cm,
                    double cost_cm)
{
    const Bounds *goal = search->query->goal;
    double left_cm = goal ? distance_to(*goal, end_cm) : 0;
    open_list_push(&search->open_list, (OpenNode){(float)(cost_cm + HEURISTIC_WEIGHT * left_cm),
                                                  index, (uint8_t)kind, (uint8_t)direction});
}

static double risk_cm(const Search *search, const SearchNode *node)
{
    static const double STANCE_COST[] = {0, COST_WALL, COST_EDGE};
    return STANCE_COST[node->stance] +
           route_risk_cm(search->context, search->query, node->at.position_cm);
}

// A drop that cannot be climbed again, or a long jump to ground that may yet move away.
static bool is_irreversible(const Waypoint *from, const Waypoint *to)
{
    return (to->move_type != MOVE_TYPE_RIDE &&
            from->position_cm.z - to->position_cm.z > CLIMB_MAX_CM) ||
           (to->move_type == MOVE_TYPE_JUMP &&
            horizontal_distance(from->position_cm, to->position_cm) > HOP_MAX_CM);
}

// Adds a reachable node. Returns whether it is a plain walk, which can be expanded at once.
static bool add_node(Search *search, int32_t parent, Waypoint at, Stance stance)
{
    static const double MOVE_TYPE_COST[] = {0, COST_DROP, COST_JUMP, COST_RIDE};
    const SearchNode *from = &search->nodes.items[parent];
    if (is_closed(search, &at) || at.position_cm.z < search->lowest_cm)
        return false;
    SearchNode node = {at, parent, .stance = stance,
                       .is_irreversible = from->is_irreversible || is_irreversible(&from->at, &at)};
    double extra_cm = MOVE_TYPE_COST[at.move_type] + risk_cm(search, &node);
    node.cost_cm = from->cost_cm + vec3_distance(from->at.position_cm, at.position_cm) + extra_cm;
    bool is_plain = extra_cm == 0 && at.mover < 0 && from->at.mover < 0;
    if (extra_cm == INFINITY)
        return false;
    array_push(&search->nodes, node);
    if (!is_plain)
        enqueue(search, OPEN_NODE_ARRIVE, (int32_t)search->nodes.count - 1, 0, at.position_cm,
                node.cost_cm);
    return is_plain;
}

static Waypoint on_platform(const Movers *movers, int index, int stop, MoveType move_type)
{
    const Mover *mover = &movers->list.items[index];
    return (Waypoint){bounds_centre(mover_top(mover, mover->stops[stop].centre_cm)), move_type,
                      index, stop};
}

static void add_boardings(Search *search, int32_t index, Vec3 ground_cm)
{
    const Movers *movers = search->context->movers;
    array_for_each (mover, &movers->list) {
        for (int stop = 0; mover_is_platform(mover) && stop < mover->stop_count; stop++) {
            Bounds top = mover_top(mover, mover->stops[stop].centre_cm);
            Waypoint at =
                on_platform(movers, (int)(mover - movers->list.items), stop, MOVE_TYPE_WALK);
            if (nav_link_board(search->context->terrain, ground_cm, top, &at.move_type))
                add_node(search, index, at, STANCE_FIRM);
        }
    }
}

static void add_rides_and_dismounts(Search *search, int32_t index, Waypoint from)
{
    const Movers *movers = search->context->movers;
    const Mover *mover = &movers->list.items[from.mover];
    for (int stop = 0; stop < mover->stop_count; stop++)
        add_node(search, index, on_platform(movers, from.mover, stop, MOVE_TYPE_RIDE), STANCE_FIRM);
    if (from.stop < 0)
        return;
    Bounds top = mover_top(mover, mover->stops[from.stop].centre_cm);
    Waypoint landing;
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        if (nav_link_dismount(search->context->terrain, top, DIRECTIONS[direction], &landing))
            add_node(search, index, landing, STANCE_FIRM);
}

// The grid may miss a small goal, so the last segment is walked straight at it.
static void try_goal(Search *search, int32_t index)
{
    const Bounds *goal = search->query->goal;
    SearchNode node = search->nodes.items[index];
    Vec3 from_cm = node.at.position_cm;
    if (search->query->is_goal) {
        search->has_arrived = node.at.mover < 0 && node.stance != STANCE_ON_EDGE &&
                              search->query->is_goal(search->query->object, from_cm);
        search->best = search->has_arrived ? index : search->best;
        return;
    }
    if (!goal || distance_to(*goal, from_cm) > STANDING_HEIGHT_CM + CLIMB_MAX_CM)
        return;
    Vec3 end_cm = nearest_in(*goal, from_cm);
    if (node.at.mover < 0) {
        TerrainWalk walk = terrain_walk(search->context->terrain, from_cm, end_cm);
        if (!walk.grounded || walk.blocked)
            return;
        node = (SearchNode){on_ground(walk.end_cm, MOVE_TYPE_WALK), index};
    }
    Vec3 miss_cm = vec3_sub(end_cm, node.at.position_cm);
    if (vec3_length(vec3_flat(miss_cm)) > CAPSULE_RADIUS_CM / 2 ||
        miss_cm.z < -STANDING_HEIGHT_CM + CAPSULE_RADIUS_CM / 2)
        return;
    // One that is overhead is jumped for, if nothing is in between.
    Vec3 touch_cm = raised(node.at.position_cm, greater(miss_cm.z - STANDING_HEIGHT_CM + 3, 0));
    if (!terrain_sweep(search->context->terrain, node.at.position_cm, touch_cm, NULL))
        return;
    search->best = (int32_t)search->nodes.count;
    search->has_arrived = true;
    array_push(&search->nodes, node);
}

static void score_node(Search *search, int32_t index, const SearchNode *node)
{
    const PathQuery *query = search->query;
    double score_cm = query->score_cm
                          ? query->score_cm(query->object, node->at.position_cm, node->cost_cm)
                          : -distance_to(*query->goal, node->at.position_cm);
    score_cm -= node->is_irreversible ? COST_IRREVERSIBLE : 0;
    if (score_cm > search->best_score_cm && risk_cm(search, node) == 0) {
        search->best = index;
        search->best_score_cm = score_cm;
    }
}

static void expand(Search *search, int32_t index)
{
    const SearchNode node = search->nodes.items[index];
    size_t closed_count = search->closed.count;
    map_put(&search->closed, key_of(search, &node.at), search);
    if (search->closed.count == closed_count)
        return;
    if (node.at.mover >= 0) {
        add_rides_and_dismounts(search, index, node.at);
    } else {
        score_node(search, index, &node);
        if (node.stance != STANCE_ON_EDGE)
            add_boardings(search, index, node.at.position_cm);
        Cell cell = cell_of(search, node.at.position_cm);
        Vec3 next_cm = node.at.position_cm;
        for (int direction = 0; direction < DIRECTION_COUNT; direction++)
            if (find_neighbour(search, cell, direction, &next_cm))
                enqueue(search, OPEN_NODE_WALK, index, direction, next_cm,
                        node.cost_cm + horizontal_distance(node.at.position_cm, next_cm));
    }
    try_goal(search, index);
}

static void try_walk(Search *search, int32_t index, int direction)
{
    const SearchNode from = search->nodes.items[index];
    Terrain *terrain = search->context->terrain;
    Vec3 end_cm = from.at.position_cm;
    if (!find_neighbour(search, cell_of(search, end_cm), direction, &end_cm))
        return;
    TerrainWalk walk = terrain_walk_cached(terrain, from.at.position_cm, end_cm);
    search->wall_count += walk.blocked;
    Stance stance = walk.on_edge ? STANCE_ON_EDGE : walk.blocked ? STANCE_AT_WALL : STANCE_FIRM;
    // An obstacle that was met diagonally can be jumped along an axis.
    bool may_jump = !walk.grounded || walk.on_edge || (walk.blocked && direction % 2 == 0);
    if (may_jump && from.stance != STANCE_ON_EDGE)
        enqueue(search, OPEN_NODE_JUMP, index, direction, end_cm, from.cost_cm + COST_JUMP);
    if (walk.grounded) {
        if (add_node(search, index, on_ground(walk.end_cm, MOVE_TYPE_WALK), stance))
            expand(search, (int32_t)search->nodes.count - 1);
    } else if (nav_link_fall(terrain, walk.end_cm, FALL_MAX_CM, &end_cm)) {
        add_node(search, index, on_ground(end_cm, MOVE_TYPE_DROP), STANCE_FIRM);
    }
}

static void try_jump(Search *search, int32_t index, int direction)
{
    Terrain *terrain = search->context->terrain;
    Vec3 from_cm = search->nodes.items[index].at.position_cm;
    PawnState standing = {.position_cm = from_cm, .grounded = true};
    Waypoint landing = on_ground(from_cm, MOVE_TYPE_JUMP);
    if (nav_link_jump(terrain, from_cm, DIRECTIONS[direction], &landing.position_cm) &&
        !is_closed(search, &landing) && jump_lands(terrain, standing, landing.position_cm))
        add_node(search, index, landing, STANCE_FIRM);
}

static void trace_back(const Search *search, Route *route)
{
    const SearchNode *nodes = search->nodes.items;
    size_t count = 0;
    for (int32_t index = search->best; index >= 0; index = nodes[index].parent)
        count++;
    route->count = 0;
    array_reserve(route, count);
    route->count = count;
    for (int32_t index = search->best; index >= 0; index = nodes[index].parent)
        route->items[--count] = nodes[index].at;
}

SearchResult route_search(Route *route, const SearchContext *context, Waypoint start,
                          const PathQuery *query)
{
    Search search = {context, query, context->origin_cm, .best_score_cm = -INFINITY};
    // A world that begins or ends below the usual limit must have a lower one.
    double lowest_cm = lesser(start.position_cm.z, query->goal ? query->goal->min.z : 0);
    search.lowest_cm = lowest_cm < FELL_BELOW_CM ? -INFINITY : FELL_BELOW_CM;
    array_push(&search.nodes, (SearchNode){start, .parent = -1});
    expand(&search, 0);
    while (search.open_list.count > 0 && !search.has_arrived &&
           search.closed.count < (size_t)query->nodes_max) {
        OpenNode node = open_list_pop(&search.open_list);
        if (node.kind == OPEN_NODE_WALK)
            try_walk(&search, node.index, node.direction);
        else if (node.kind == OPEN_NODE_JUMP)
            try_jump(&search, node.index, node.direction);
        else
            expand(&search, node.index);
    }
    trace_back(&search, route);
    SearchResult result = {search.has_arrived, !search.has_arrived && search.open_list.count == 0,
                           search.closed.count, search.wall_count};
    array_free(&search.nodes);
    array_free(&search.open_list);
    map_free(&search.closed);
    return result;
}

// Path smoothing

#define CLEARANCE_CM 55.0
#define LANE_CM 30.0             // to either side of a straight segment
#define SHORTCUT_WAYPOINTS_MAX 8 // waypoints

static bool is_firm(TerrainWalk walk)
{
    return walk.grounded && !walk.on_edge;
}

static TerrainWalk walk_by(Terrain *terrain, Vec3 from_cm, Vec3 move_cm)
{
    return terrain_walk_cached(terrain, from_cm, vec3_add(from_cm, move_cm));
}

// Whether the waypoint is only a bend in a walk.
static bool is_movable(const Route *route, size_t index)
{
    if (index == 0 || index + 1 >= route->count)
        return false;
    const Waypoint *at = &route->items[index];
    return at[0].move_type == MOVE_TYPE_WALK && at[1].move_type == MOVE_TYPE_WALK &&
           at[-1].mover < 0 && at[0].mover < 0 && at[1].mover < 0;
}

static Vec3 with_clearance(Terrain *terrain, Vec3 position_cm)
{
    Vec3 shift_cm = {0, 0, 0};
    for (int turn_deg = 0; turn_deg < 360; turn_deg += 90) {
        Vec3 direction = basis_from_view(0, turn_deg).forward;
        TerrainWalk probe = walk_by(terrain, position_cm, vec3_scale(direction, CLEARANCE_CM));
        double room_cm =
            is_firm(probe) ? vec3_dot(vec3_sub(probe.end_cm, position_cm), direction) : 0;
        shift_cm = vec3_along(shift_cm, direction, room_cm - CLEARANCE_CM);
    }
    TerrainWalk walk = walk_by(terrain, position_cm, vec3_limit(shift_cm, CLEARANCE_CM));
    return is_firm(walk) && !walk.blocked ? walk.end_cm : position_cm;
}

static bool is_open(Terrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    Vec3 move_cm = vec3_sub(to_cm, from_cm), direction = vec3_unit(vec3_flat(move_cm));
    for (int side = -1; side <= 1; side += 2) {
        TerrainWalk aside = walk_by(
            terrain, from_cm, vec3_scale((Vec3){-direction.y, direction.x, 0}, side * LANE_CM));
        if (!is_firm(aside) || aside.blocked)
            return false;
        TerrainWalk lane = walk_by(terrain, aside.end_cm, move_cm);
        if (!is_firm(lane) || lane.blocked || fabs(lane.end_cm.z - to_cm.z) > STEP_HEIGHT_CM)
            return false;
    }
    return true;
}

static bool is_safe(const SearchContext *context, const PathQuery *query, Vec3 from_cm, Vec3 to_cm)
{
    int samples = (int)(vec3_distance(from_cm, to_cm) / CLEARANCE_CM);
    for (int i = 1; i <= samples; i++)
        if (route_risk_cm(context, query,
                          vec3_along(from_cm, vec3_sub(to_cm, from_cm), i / (samples + 1.0))) > 0)
            return false;
    return true;
}

// The furthest waypoint that can be walked to straight from this one, more or less.
static size_t skip_ahead(const Route *route, size_t from, const SearchContext *context,
                         const PathQuery *query)
{
    size_t count = 1;
    while (count < SHORTCUT_WAYPOINTS_MAX && is_movable(route, from + count))
        count++;
    Vec3 from_cm = route->items[from].position_cm;
    for (; count > 1; count = count * 2 / 3) {
        Vec3 to_cm = route->items[from + count].position_cm;
        if (is_open(context->terrain, from_cm, to_cm) && is_safe(context, query, from_cm, to_cm))
            break;
    }
    return from + count;
}

void route_smooth(Route *route, const SearchContext *context, const PathQuery *query)
{
    for (size_t i = 0; i < route->count; i++) {
        if (!is_movable(route, i))
            continue;
        Vec3 *at_cm = &route->items[i].position_cm,
             clear_cm = with_clearance(context->terrain, *at_cm);
        if (route_risk_cm(context, query, clear_cm) <= route_risk_cm(context, query, *at_cm) &&
            (!context->is_careful ||
             (terrain_can_walk(context->terrain, route->items[i - 1].position_cm, clear_cm) &&
              terrain_can_walk(context->terrain, clear_cm, route->items[i + 1].position_cm))))
            *at_cm = clear_cm;
    }

    Route kept = {0};
    for (size_t i = 0; i < route->count; i = skip_ahead(route, i, context, query))
        array_push(&kept, route->items[i]);
    array_free(route);
    *route = kept;
}
