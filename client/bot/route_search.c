// A* over a lattice that is laid out from the start as it goes, so that a world needs no
// preparation. A move is tried, with the real movement code, only when its turn comes. The first
// place to be reached in a cell stands for that cell.
#include "client/bot/jump.h"
#include "client/bot/nav_links.h"
#include "client/bot/open_list.h"
#include "common/base/map.h"

#define WAYS 8
#define STOREY_CM 50.0 // the height of a cell
#define HASTE 1.3      // weighs the distance that is left, for a quicker search and a longer way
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
#define COST_RASH 4000.0

#define DIAGONAL 0.7071067811865476
static const Vec3 WAY[WAYS] = {{1, 0},  {DIAGONAL, DIAGONAL},   {0, 1},  {-DIAGONAL, DIAGONAL},
                               {-1, 0}, {-DIAGONAL, -DIAGONAL}, {0, -1}, {DIAGONAL, -DIAGONAL}};
static const int CELL_STEP[WAYS][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                       {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

typedef enum OpenNodeKind {
    LEAD_ARRIVE,
    LEAD_WALK,
    LEAD_JUMP
} OpenNodeKind;

typedef enum Footing {
    FOOTING_FIRM,
    FOOTING_AT_WALL,
    FOOTING_ON_EDGE
} Footing;

typedef struct Place {
    Waypoint at;
    int32_t parent;
    double cost_cm;
    Footing footing;
    bool is_rash; // the way there is worth its risk only if it leads to the goal, or nothing else
                  // is left
} Place;

typedef struct Cell {
    int64_t x, y, z;
} Cell;

typedef struct Search {
    const SearchContext *survey;
    const PathQuery *query;
    Vec3 origin_cm;
    double lowest_cm;
    Array(Place) places;
    OpenList open_list;
    Map taken; // cells, and the stops of platforms
    int32_t best;
    double best_rating_cm;
    bool has_arrived;
} Search;

static Cell cell_of(const Search *search, Vec3 place_cm)
{
    Vec3 offset_cm = vec3_sub(place_cm, search->origin_cm);
    double spacing_cm = search->survey->spacing_cm;
    return (Cell){(int64_t)floor(offset_cm.x / spacing_cm + 0.5),
                  (int64_t)floor(offset_cm.y / spacing_cm + 0.5),
                  (int64_t)floor(offset_cm.z / STOREY_CM + 0.5)};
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
        return cell_key(cell_of(search, at->place_cm));
    return UINT64_C(1) << 63 | (uint64_t)at->mover << 8 | (uint8_t)at->stop;
}

static bool is_taken(const Search *search, const Waypoint *at)
{
    return map_get(&search->taken, key_of(search, at)) != NULL;
}

static Waypoint on_ground(Vec3 place_cm, MoveType move_type)
{
    return (Waypoint){place_cm, move_type, -1, -1};
}

// The middle of the next cell that way. Returns false if that cell is taken.
static bool find_neighbour(const Search *search, Cell cell, int way, Vec3 *middle_cm)
{
    cell.x += CELL_STEP[way][0];
    cell.y += CELL_STEP[way][1];
    middle_cm->x = search->origin_cm.x + (double)cell.x * search->survey->spacing_cm;
    middle_cm->y = search->origin_cm.y + (double)cell.y * search->survey->spacing_cm;
    return !map_get(&search->taken, cell_key(cell));
}

static void queue(Search *search, OpenNodeKind kind, int32_t place, int way, Vec3 end_cm,
                  double cost_cm)
{
    const Bounds *goal = search->query->goal;
    double left_cm = goal ? distance_to(*goal, end_cm) : 0;
    open_list_push(&search->open_list, (OpenNode){(float)(cost_cm + HASTE * left_cm), place,
                                                  (uint8_t)kind, (uint8_t)way});
}

static double risk_cm(const Search *search, const Place *place)
{
    static const double FOOTING_COST[] = {0, COST_WALL, COST_EDGE};
    return FOOTING_COST[place->footing] +
           route_risk_cm(search->survey, search->query, place->at.place_cm);
}

// A drop that cannot be climbed again, or a long jump to ground that may yet move away.
static bool is_rash(const Waypoint *from, const Waypoint *to)
{
    return (to->move_type != MOVE_TYPE_RIDE && from->place_cm.z - to->place_cm.z > CLIMB_MAX_CM) ||
           (to->move_type == MOVE_TYPE_JUMP &&
            level_distance(from->place_cm, to->place_cm) > HOP_MAX_CM);
}

// Adds a place that can be reached. Returns whether it is a plain walk, which need not wait its
// turn again.
static bool offer(Search *search, int32_t parent, Waypoint at, Footing footing)
{
    static const double MOVE_TYPE_COST[] = {0, COST_DROP, COST_JUMP, COST_RIDE};
    const Place *from = &search->places.items[parent];
    if (is_taken(search, &at) || at.place_cm.z < search->lowest_cm)
        return false;
    Place place = {at, parent, .footing = footing,
                   .is_rash = from->is_rash || is_rash(&from->at, &at)};
    double extra_cm = MOVE_TYPE_COST[at.move_type] + risk_cm(search, &place);
    place.cost_cm = from->cost_cm + vec3_distance(from->at.place_cm, at.place_cm) + extra_cm;
    bool is_plain = extra_cm == 0 && at.mover < 0 && from->at.mover < 0;
    if (extra_cm == INFINITY)
        return false;
    array_push(&search->places, place);
    if (!is_plain)
        queue(search, LEAD_ARRIVE, (int32_t)search->places.count - 1, 0, at.place_cm,
              place.cost_cm);
    return is_plain;
}

static Waypoint on_deck(const Movers *movers, int index, int stop, MoveType move_type)
{
    const Mover *mover = &movers->list.items[index];
    return (Waypoint){bounds_centre(mover_deck(mover, mover->stops[stop].centre_cm)), move_type,
                      index, stop};
}

static void offer_boardings(Search *search, int32_t index, Vec3 shore_cm)
{
    const Movers *movers = search->survey->movers;
    array_for_each (mover, &movers->list) {
        for (int stop = 0; mover_is_platform(mover) && stop < mover->stop_count; stop++) {
            Bounds deck = mover_deck(mover, mover->stops[stop].centre_cm);
            Waypoint at = on_deck(movers, (int)(mover - movers->list.items), stop, MOVE_TYPE_WALK);
            if (nav_link_dock(search->survey->terrain, shore_cm, deck, &at.move_type))
                offer(search, index, at, FOOTING_FIRM);
        }
    }
}

static void offer_rides_and_shores(Search *search, int32_t index, Waypoint from)
{
    const Movers *movers = search->survey->movers;
    const Mover *mover = &movers->list.items[from.mover];
    for (int stop = 0; stop < mover->stop_count; stop++)
        offer(search, index, on_deck(movers, from.mover, stop, MOVE_TYPE_RIDE), FOOTING_FIRM);
    if (from.stop < 0)
        return;
    Bounds deck = mover_deck(mover, mover->stops[from.stop].centre_cm);
    Waypoint shore;
    for (int way = 0; way < WAYS; way++)
        if (nav_link_ashore(search->survey->terrain, deck, WAY[way], &shore))
            offer(search, index, shore, FOOTING_FIRM);
}

// The lattice may pass a small goal by, so the last stretch is walked straight at it.
static void try_goal(Search *search, int32_t index)
{
    const Bounds *goal = search->query->goal;
    Place place = search->places.items[index];
    Vec3 from_cm = place.at.place_cm;
    if (!goal || distance_to(*goal, from_cm) > PAWN_CONTROL_SOLE_CM + CLIMB_MAX_CM)
        return;
    Vec3 end_cm = nearest_in(*goal, from_cm);
    if (place.at.mover < 0) {
        SimtraceWalk walk = simtrace_terrain_walk(search->survey->terrain, public_vec3(from_cm),
                                                  public_vec3(end_cm));
        if (!walk.grounded || walk.blocked)
            return;
        place = (Place){on_ground(own_vec3(walk.end_cm), MOVE_TYPE_WALK), index};
    }
    Vec3 miss_cm = vec3_sub(end_cm, place.at.place_cm);
    if (vec3_length(vec3_flat(miss_cm)) > PAWN_CONTROL_RADIUS_CM / 2 ||
        miss_cm.z < -PAWN_CONTROL_SOLE_CM + PAWN_CONTROL_RADIUS_CM / 2)
        return;
    // One that is overhead is jumped for, if nothing is in between.
    Vec3 touch_cm = raised(place.at.place_cm, greater(miss_cm.z - PAWN_CONTROL_SOLE_CM + 3, 0));
    if (!simtrace_terrain_sweep(search->survey->terrain, public_vec3(place.at.place_cm),
                                public_vec3(touch_cm), NULL))
        return;
    search->best = (int32_t)search->places.count;
    search->has_arrived = true;
    array_push(&search->places, place);
}

static void rate(Search *search, int32_t index, const Place *place)
{
    const PathQuery *query = search->query;
    double rating_cm = query->rate_cm(query->object, place->at.place_cm, place->cost_cm) -
                       (place->is_rash ? COST_RASH : 0);
    if (rating_cm > search->best_rating_cm && risk_cm(search, place) == 0) {
        search->best = index;
        search->best_rating_cm = rating_cm;
    }
}

static void settle(Search *search, int32_t index)
{
    const Place place = search->places.items[index];
    size_t taken_count = search->taken.count;
    map_put(&search->taken, key_of(search, &place.at), search);
    if (search->taken.count == taken_count)
        return;
    if (place.at.mover >= 0) {
        offer_rides_and_shores(search, index, place.at);
    } else {
        rate(search, index, &place);
        if (place.footing != FOOTING_ON_EDGE)
            offer_boardings(search, index, place.at.place_cm);
        Cell cell = cell_of(search, place.at.place_cm);
        Vec3 next_cm = place.at.place_cm;
        for (int way = 0; way < WAYS; way++)
            if (find_neighbour(search, cell, way, &next_cm))
                queue(search, LEAD_WALK, index, way, next_cm,
                      place.cost_cm + level_distance(place.at.place_cm, next_cm));
    }
    try_goal(search, index);
}

static void try_walk(Search *search, int32_t index, int way)
{
    const Place from = search->places.items[index];
    SimtraceTerrain *terrain = search->survey->terrain;
    Vec3 end_cm = from.at.place_cm;
    if (!find_neighbour(search, cell_of(search, end_cm), way, &end_cm))
        return;
    SimtraceWalk walk =
        simtrace_terrain_walk(terrain, public_vec3(from.at.place_cm), public_vec3(end_cm));
    Footing footing = walk.on_edge   ? FOOTING_ON_EDGE
                      : walk.blocked ? FOOTING_AT_WALL
                                     : FOOTING_FIRM;
    // An obstacle that was met aslant can be jumped square on.
    bool may_jump = !walk.grounded || walk.on_edge || (walk.blocked && way % 2 == 0);
    if (may_jump && from.footing != FOOTING_ON_EDGE)
        queue(search, LEAD_JUMP, index, way, end_cm, from.cost_cm + COST_JUMP);
    if (walk.grounded) {
        if (offer(search, index, on_ground(own_vec3(walk.end_cm), MOVE_TYPE_WALK), footing))
            settle(search, (int32_t)search->places.count - 1);
    } else if (nav_link_fall(terrain, own_vec3(walk.end_cm), FALL_MAX_CM, &end_cm)) {
        offer(search, index, on_ground(end_cm, MOVE_TYPE_DROP), FOOTING_FIRM);
    }
}

static void try_jump(Search *search, int32_t index, int way)
{
    SimtraceTerrain *terrain = search->survey->terrain;
    Vec3 from_cm = search->places.items[index].at.place_cm;
    SimtraceState standing = {.position_cm = public_vec3(from_cm), .grounded = true};
    Waypoint landing = on_ground(from_cm, MOVE_TYPE_JUMP);
    if (nav_link_beyond(terrain, from_cm, WAY[way], &landing.place_cm) &&
        !is_taken(search, &landing) && jump_lands(terrain, standing, landing.place_cm))
        offer(search, index, landing, FOOTING_FIRM);
}

static void trace_back(const Search *search, Route *route)
{
    const Place *places = search->places.items;
    size_t count = 0;
    for (int32_t index = search->best; index >= 0; index = places[index].parent)
        count++;
    route->count = 0;
    array_reserve(route, count);
    route->count = count;
    for (int32_t index = search->best; index >= 0; index = places[index].parent)
        route->items[--count] = places[index].at;
}

bool route_search(Route *route, const SearchContext *survey, Waypoint start, const PathQuery *query)
{
    Search search = {survey, query, start.place_cm, .best_rating_cm = -INFINITY};
    // A world that begins or ends below the usual limit must have a lower one.
    double lowest_cm = lesser(start.place_cm.z, query->goal ? query->goal->min.z : 0);
    search.lowest_cm = lowest_cm < FELL_BELOW_CM ? -INFINITY : FELL_BELOW_CM;
    array_push(&search.places, (Place){start, .parent = -1});
    settle(&search, 0);
    while (search.open_list.count > 0 && !search.has_arrived &&
           search.taken.count < (size_t)query->places_max) {
        OpenNode lead = open_list_pop(&search.open_list);
        if (lead.kind == LEAD_WALK)
            try_walk(&search, lead.place, lead.way);
        else if (lead.kind == LEAD_JUMP)
            try_jump(&search, lead.place, lead.way);
        else
            settle(&search, lead.place);
    }
    trace_back(&search, route);
    array_free(&search.places);
    array_free(&search.open_list);
    map_free(&search.taken);
    return search.has_arrived;
}
