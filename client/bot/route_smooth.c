#include "client/bot/route.h"

#define ELBOW_ROOM_CM 55.0
#define LANE_CM 30.0  // to either side of a straight stretch
#define STRETCH_MAX 8 // waypoints

static bool is_firm(SimtraceWalk walk)
{
    return walk.grounded && !walk.on_edge;
}

static SimtraceWalk walk_by(SimtraceTerrain *terrain, Vec3 from_cm, Vec3 move_cm)
{
    return simtrace_terrain_walk(terrain, public_vec3(from_cm),
                                 public_vec3(vec3_add(from_cm, move_cm)));
}

// Whether the waypoint is only a bend in a walk.
static bool is_loose(const Route *route, size_t index)
{
    if (index == 0 || index + 1 >= route->count)
        return false;
    const Waypoint *at = &route->items[index];
    return at[0].move_type == MOVE_TYPE_WALK && at[1].move_type == MOVE_TYPE_WALK &&
           at[-1].mover < 0 && at[0].mover < 0 && at[1].mover < 0;
}

static Vec3 with_elbow_room(SimtraceTerrain *terrain, Vec3 place_cm)
{
    Vec3 shift_cm = {0, 0, 0};
    for (int turn_deg = 0; turn_deg < 360; turn_deg += 90) {
        Vec3 way = basis_from_view(0, turn_deg).forward;
        SimtraceWalk probe = walk_by(terrain, place_cm, vec3_scale(way, ELBOW_ROOM_CM));
        double room_cm =
            is_firm(probe) ? vec3_dot(vec3_sub(own_vec3(probe.end_cm), place_cm), way) : 0;
        shift_cm = vec3_along(shift_cm, way, room_cm - ELBOW_ROOM_CM);
    }
    SimtraceWalk walk = walk_by(terrain, place_cm, vec3_limit(shift_cm, ELBOW_ROOM_CM));
    return is_firm(walk) && !walk.blocked ? own_vec3(walk.end_cm) : place_cm;
}

static bool is_open(SimtraceTerrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    Vec3 move_cm = vec3_sub(to_cm, from_cm), way = vec3_unit(vec3_flat(move_cm));
    for (int side = -1; side <= 1; side += 2) {
        SimtraceWalk aside =
            walk_by(terrain, from_cm, vec3_scale((Vec3){-way.y, way.x, 0}, side * LANE_CM));
        if (!is_firm(aside) || aside.blocked)
            return false;
        SimtraceWalk lane = walk_by(terrain, own_vec3(aside.end_cm), move_cm);
        if (!is_firm(lane) || lane.blocked || fabs(lane.end_cm.z - to_cm.z) > PAWN_CONTROL_STEP_CM)
            return false;
    }
    return true;
}

static bool is_safe(const SearchContext *survey, const PathQuery *query, Vec3 from_cm, Vec3 to_cm)
{
    int samples = (int)(vec3_distance(from_cm, to_cm) / ELBOW_ROOM_CM);
    for (int i = 1; i <= samples; i++)
        if (route_risk_cm(survey, query,
                          vec3_along(from_cm, vec3_sub(to_cm, from_cm), i / (samples + 1.0))) > 0)
            return false;
    return true;
}

// The furthest waypoint that can be walked to straight from this one, more or less.
static size_t skip_ahead(const Route *route, size_t from, const SearchContext *survey,
                         const PathQuery *query)
{
    size_t count = 1;
    while (count < STRETCH_MAX && is_loose(route, from + count))
        count++;
    Vec3 from_cm = route->items[from].place_cm;
    for (; count > 1; count = count * 2 / 3) {
        Vec3 to_cm = route->items[from + count].place_cm;
        if (is_open(survey->terrain, from_cm, to_cm) && is_safe(survey, query, from_cm, to_cm))
            break;
    }
    return from + count;
}

void route_smooth(Route *route, const SearchContext *survey, const PathQuery *query)
{
    for (size_t i = 0; i < route->count; i++)
        if (is_loose(route, i))
            route->items[i].place_cm = with_elbow_room(survey->terrain, route->items[i].place_cm);

    Route kept = {0};
    for (size_t i = 0; i < route->count; i = skip_ahead(route, i, survey, query))
        array_push(&kept, route->items[i]);
    array_free(route);
    *route = kept;
}
