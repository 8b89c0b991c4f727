#include "client/bot/navigator.h"

#include "client/bot/path_segment.h"

#define SPACING_CM 75.0
#define FINE_SPACING_EVERY 4 // failed plans, in case the way is narrow
#define REPLAN_FRAMES 15     // at least, for news
#define LOOK_AHEAD_CM 300.0

void navigator_free(Navigator *navigator)
{
    simtrace_terrain_destroy(navigator->survey.terrain);
    array_free(&navigator->survey.troubles_cm);
    array_free(&navigator->movers.list);
    array_free(&navigator->route);
}

void navigator_watch(Navigator *navigator, const SimtraceSeat *seat)
{
    movers_watch(&navigator->movers, seat);
}

bool navigator_needs_route(const Navigator *navigator, const SimtraceState *state)
{
    bool has_news = navigator->movers.news != navigator->planned_news &&
                    state->frame - navigator->planned_frame >= REPLAN_FRAMES;
    bool could_do_better = navigator->failed_plans > 0 || navigator_is_waiting(navigator);
    return state->grounded && (!navigator->has_route || (has_news && could_do_better));
}

void navigator_head_for(Navigator *navigator, size_t next)
{
    navigator->next = next;
    navigator->nearest_cm = INFINITY;
    navigator->stalled_frames = navigator->waited_frames = 0;
    navigator->has_jumped = false;
}

static void survey_anew(Navigator *navigator, const SimtraceSeat *seat)
{
    SearchContext *survey = &navigator->survey;
    Array(int32_t) active = {0};
    array_for_each (mover, &navigator->movers.list)
        if (mover->is_active)
            array_push(&active, mover->actor);
    simtrace_terrain_destroy(survey->terrain);
    survey->terrain = simtrace_terrain_create(seat, active.items, (int32_t)active.count);
    array_free(&active);
    survey->movers = &navigator->movers;
    bool is_fine = (navigator->failed_plans + 1) % FINE_SPACING_EVERY == 0 &&
                   navigator->movers.news == navigator->planned_news;
    survey->spacing_cm = is_fine ? SPACING_CM / 2 : SPACING_CM;
}

void navigator_plan(Navigator *navigator, const SimtraceSeat *seat, const SimtraceState *state,
                    const PathQuery *query)
{
    survey_anew(navigator, seat);
    Waypoint start = {own_vec3(state->position_cm), MOVE_TYPE_WALK,
                      movers_find_ridden(&navigator->movers, state), -1};
    navigator->reaches_goal = route_search(&navigator->route, &navigator->survey, start, query);
    route_smooth(&navigator->route, &navigator->survey, query);
    navigator->has_route = true;
    navigator->failed_plans =
        query->goal && !navigator->reaches_goal ? navigator->failed_plans + 1 : 0;
    navigator->planned_frame = state->frame;
    navigator->planned_news = navigator->movers.news;
    navigator_head_for(navigator, 1);
}

static Vec3 place_ahead(const Navigator *navigator, Vec3 place_cm)
{
    double left_cm = LOOK_AHEAD_CM;
    for (size_t i = navigator->next; i < navigator->route.count && left_cm > 0; i++) {
        Vec3 stretch_cm = vec3_sub(navigator->route.items[i].place_cm, place_cm);
        double length_cm = vec3_length(vec3_flat(stretch_cm));
        place_cm = vec3_along(place_cm, stretch_cm, length_cm > left_cm ? left_cm / length_cm : 1);
        left_cm -= length_cm;
    }
    return place_cm;
}

Steering navigator_steer(Navigator *navigator, const SimtraceSeat *seat, const SimtraceState *state,
                         double pace)
{
    Vec3 position_cm = own_vec3(state->position_cm);
    if (!navigator->has_route || navigator_has_arrived(navigator))
        return (Steering){.ahead_cm = position_cm};
    const Waypoint *to = &navigator->route.items[navigator->next];
    const PathSegment segment = {state, position_cm, to - 1, to};
    Steering steering;
    if (to->move_type == MOVE_TYPE_RIDE)
        steering = path_segment_ride(navigator, &segment);
    else if (to->mover >= 0)
        steering = path_segment_board(navigator, &segment);
    else if (segment.from->mover >= 0)
        steering = path_segment_alight(navigator, &segment);
    else if (to->move_type == MOVE_TYPE_JUMP)
        steering = navigator->has_jumped || path_segment_is_poised(&segment)
                       ? path_segment_jump(navigator, &segment)
                       : (Steering){0};
    else
        steering = path_segment_walk(navigator, seat, &segment, pace);
    steering.ahead_cm = place_ahead(navigator, position_cm);
    return steering;
}
