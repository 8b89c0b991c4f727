#include "client/bot/navigator.h"

#include "client/bot/leap.h"

#define SPACING_CM 75.0
#define FINE_SPACING_EVERY 4 // failed plans, in case the way is narrow
#define REPLAN_FRAMES 15     // at least, for news
#define TROUBLES_MAX 16

#define REACH_CM 50.0
#define CLOSE_REACH_CM 15.0
#define BRAKING_CM 70.0
#define SKID_CORRECTION 0.7
#define LOOK_AHEAD_CM 300.0
#define RUN_UP_CM 120.0
#define DROP_PACE 0.5
#define DOOR_DISTANCE_CM 110.0
#define DOCK_TOLERANCE_CM 20.0

#define HEADWAY_CM 8.0
#define STALL_FRAMES 25
#define WAIT_FRAMES 900

// The pawn, and the stretch of the route that it is on.
typedef struct Leg {
    const SimtraceState *state;
    Vec3 position_cm;
    const Waypoint *from, *to;
} Leg;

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
    bool could_do_better = navigator->failed_plans > 0 || navigator->waited_frames > 0;
    return state->grounded && (!navigator->has_route || (has_news && could_do_better));
}

static void head_for(Navigator *navigator, size_t next)
{
    navigator->next = next;
    navigator->nearest_cm = INFINITY;
    navigator->stalled_frames = navigator->waited_frames = 0;
    navigator->has_jumped = false;
}

static void survey_anew(Navigator *navigator, const SimtraceSeat *seat)
{
    Survey *survey = &navigator->survey;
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
                    const Quest *quest)
{
    survey_anew(navigator, seat);
    Waypoint start = {own_vec3(state->position_cm), GAIT_WALK,
                      movers_find_ridden(&navigator->movers, state), -1};
    navigator->reaches_goal = route_search(&navigator->route, &navigator->survey, start, quest);
    route_smooth(&navigator->route, &navigator->survey, quest);
    navigator->has_route = true;
    navigator->failed_plans =
        quest->goal && !navigator->reaches_goal ? navigator->failed_plans + 1 : 0;
    navigator->planned_frame = state->frame;
    navigator->planned_news = navigator->movers.news;
    head_for(navigator, 1);
}

// The next plan will rather go round the place just ahead.
static void give_up(Navigator *navigator, const Leg *leg)
{
    Survey *survey = &navigator->survey;
    if (survey->troubles_cm.count == TROUBLES_MAX)
        survey->troubles_cm.count = 0;
    Vec3 ahead_cm = vec3_limit(vec3_sub(leg->to->place_cm, leg->position_cm), 2 * SPACING_CM);
    array_push(&survey->troubles_cm, vec3_add(leg->position_cm, ahead_cm));
    navigator->has_route = false;
}

static void expect_headway(Navigator *navigator, const Leg *leg, Vec3 target_cm)
{
    double distance_cm = vec3_distance(leg->position_cm, target_cm);
    navigator->waited_frames = 0;
    if (distance_cm < navigator->nearest_cm - HEADWAY_CM) {
        navigator->nearest_cm = distance_cm;
        navigator->stalled_frames = 0;
    } else if (++navigator->stalled_frames > STALL_FRAMES) {
        give_up(navigator, leg);
    }
}

static void be_patient(Navigator *navigator, const Leg *leg)
{
    navigator->nearest_cm = INFINITY;
    if (++navigator->waited_frames > WAIT_FRAMES)
        give_up(navigator, leg);
}

// Leans against the speed that the pawn has across its way, so that it does not swing wide.
static Vec3 toward(const Leg *leg, Vec3 target_cm, double pace)
{
    Vec3 way = vec3_unit(vec3_flat(vec3_sub(target_cm, leg->position_cm)));
    Vec3 speed = vec3_scale(vec3_flat(own_vec3(leg->state->velocity_cm_s)), 1 / BODY_SPEED_CM_S);
    Vec3 skid = vec3_along(speed, way, -vec3_dot(speed, way));
    return vec3_scale(vec3_unit(vec3_along(way, skid, -SKID_CORRECTION)), pace);
}

static Vec3 stop_at(const Leg *leg, Vec3 target_cm, double pace)
{
    double distance_cm = level_distance(leg->position_cm, target_cm);
    return toward(leg, target_cm,
                  distance_cm < CLOSE_REACH_CM / 2 ? 0 : lesser(pace, distance_cm / BRAKING_CM));
}

static const Mover *mover_of(const Navigator *navigator, const Waypoint *at)
{
    return &navigator->movers.list.items[at->mover];
}

static Bounds deck_now(const Navigator *navigator, const Leg *leg, const Waypoint *at)
{
    return mover_deck_at(&navigator->movers, mover_of(navigator, at), leg->state);
}

// Whether the platform is about as near the shore as it is at its stop.
static bool is_docked(const Navigator *navigator, const Leg *leg, const Waypoint *at, Vec3 shore_cm)
{
    const Mover *mover = mover_of(navigator, at);
    Vec3 now_cm = nearest_in(deck_now(navigator, leg, at), shore_cm);
    Vec3 docked_cm = nearest_in(mover_deck(mover, mover->stops[at->stop].centre_cm), shore_cm);
    return fabs(now_cm.z - docked_cm.z) < DOCK_TOLERANCE_CM &&
           now_cm.z - shore_cm.z < greater(docked_cm.z - shore_cm.z + 1, BODY_STEP_CM) &&
           level_distance(now_cm, shore_cm) <
               level_distance(docked_cm, shore_cm) + DOCK_TOLERANCE_CM;
}

static bool is_aboard(const Navigator *navigator, const Leg *leg, const Waypoint *at)
{
    return movers_find_ridden(&navigator->movers, leg->state) == at->mover;
}

static Steering fly(const Navigator *navigator, const Leg *leg)
{
    Vec3 landing_cm = movers_chase(&navigator->movers, leg->state, leg->to->place_cm);
    return (Steering){leap_steer(leg->state, landing_cm), .is_delicate = true};
}

static Steering board(Navigator *navigator, const Leg *leg)
{
    Vec3 middle_cm = bounds_centre(deck_now(navigator, leg, leg->to));
    bool is_here = is_docked(navigator, leg, leg->to, leg->from->place_cm);
    bool has_set_out = level_distance(leg->position_cm, leg->from->place_cm) > BODY_RADIUS_CM;
    if (is_aboard(navigator, leg, leg->to)) {
        head_for(navigator, navigator->next + 1);
    } else if (!leg->state->grounded) {
        return fly(navigator, leg);
    } else if (fabs(leg->position_cm.z - leg->from->place_cm.z) > BODY_STEP_CM) {
        navigator->has_route = false;
    } else if (!is_here || (!has_set_out && mover_is_about_to_leave(&navigator->movers,
                                                                    mover_of(navigator, leg->to),
                                                                    leg->to->stop, leg->state))) {
        be_patient(navigator, leg);
        return (Steering){stop_at(leg, leg->from->place_cm, 1), .is_delicate = true};
    } else {
        expect_headway(navigator, leg, middle_cm);
    }
    bool jumps = leg->to->gait == GAIT_JUMP && !is_aboard(navigator, leg, leg->to);
    return (Steering){toward(leg, middle_cm, 1), jumps, .is_delicate = true};
}

static Steering stay_aboard(Navigator *navigator, const Leg *leg, const Waypoint *at)
{
    be_patient(navigator, leg);
    Bounds deck = deck_now(navigator, leg, at);
    // A prediction can be out by a few frames of the platform's travel.
    double slack_cm = BODY_STEP_CM + vec3_length(mover_of(navigator, at)->step_cm) *
                                         (leg->state->frame - navigator->movers.frame);
    if (distance_to(deck, leg->position_cm) > slack_cm)
        navigator->has_route = false;
    return (Steering){stop_at(leg, bounds_centre(deck), 1), .is_delicate = true};
}

static Steering ride(Navigator *navigator, const Leg *leg)
{
    Steering steering = stay_aboard(navigator, leg, leg->to);
    bool is_last = navigator->next + 1 == navigator->route.count;
    if (!is_last || is_docked(navigator, leg, leg->to, leg->to->place_cm))
        head_for(navigator, navigator->next + 1);
    return steering;
}

static Steering alight(Navigator *navigator, const Leg *leg)
{
    Vec3 shore_cm = leg->to->place_cm;
    if (!leg->state->grounded)
        return fly(navigator, leg);
    bool is_on = is_aboard(navigator, leg, leg->from);
    bool is_level = fabs(leg->position_cm.z - shore_cm.z) < BODY_STEP_CM;
    if (!is_docked(navigator, leg, leg->from, shore_cm) && (is_on || !is_level))
        return stay_aboard(navigator, leg, leg->from);

    Vec3 edge_cm = nearest_in(deck_now(navigator, leg, leg->from), shore_cm);
    bool jumps =
        leg->to->gait == GAIT_JUMP && is_on &&
        level_distance(leg->position_cm, shore_cm) < level_distance(edge_cm, shore_cm) + REACH_CM;
    if (!is_on && level_distance(leg->position_cm, shore_cm) < REACH_CM)
        head_for(navigator, navigator->next + 1);
    else
        expect_headway(navigator, leg, shore_cm);
    return (Steering){toward(leg, shore_cm, 1), jumps, .is_delicate = true};
}

static Steering jump(Navigator *navigator, const Leg *leg)
{
    Steering steering = fly(navigator, leg);
    steering.jump = !navigator->has_jumped;
    if (navigator->has_jumped && leg->state->grounded) {
        steering.move = toward(leg, leg->to->place_cm, 0);
        if (vec3_distance(leg->position_cm, leg->to->place_cm) < REACH_CM)
            head_for(navigator, navigator->next + 1);
        else
            give_up(navigator, leg);
    } else {
        navigator->has_jumped |= leg->state->grounded;
    }
    return steering;
}

static bool is_held_up(const Navigator *navigator, const SimtraceSeat *seat, const Leg *leg)
{
    Vec3 from_cm = raised(leg->position_cm, BODY_STEP_CM / 2);
    Vec3 way_cm = vec3_limit(vec3_sub(leg->to->place_cm, leg->position_cm), DOOR_DISTANCE_CM);
    array_for_each (mover, &navigator->movers.list) {
        Vec3 nearest_cm = nearest_in(bounds_around(mover->centre_cm, mover->half_size_cm), from_cm);
        if (mover->is_active &&
            level_distance(nearest_cm, from_cm) < DOOR_DISTANCE_CM + BODY_RADIUS_CM &&
            simtrace_sweep(seat, public_vec3(from_cm), public_vec3(vec3_add(from_cm, way_cm)),
                           NULL) == mover->actor)
            return true;
    }
    return false;
}

static Steering walk(Navigator *navigator, const SimtraceSeat *seat, const Leg *leg, double pace)
{
    const Waypoint *after = navigator->next + 1 < navigator->route.count ? leg->to + 1 : NULL;
    Vec3 target_cm = leg->to->place_cm;
    double distance_cm = level_distance(leg->position_cm, target_cm);
    bool is_level = fabs(leg->position_cm.z - target_cm.z) < BODY_STEP_CM + distance_cm;
    bool is_exact = !after || after->gait == GAIT_JUMP || after->mover >= 0;
    if (!leg->state->grounded)
        return fly(navigator, leg);

    if (after && after->gait == GAIT_JUMP && after->mover < 0 && distance_cm < RUN_UP_CM &&
        pace > 0 && leap_lands(navigator->survey.terrain, *leg->state, after->place_cm)) {
        head_for(navigator, navigator->next + 1);
        return jump(navigator, &(Leg){leg->state, leg->position_cm, leg->to, after});
    }
    if (distance_cm < (is_exact ? CLOSE_REACH_CM : REACH_CM) && is_level) {
        head_for(navigator, navigator->next + 1);
    } else if (is_held_up(navigator, seat, leg)) {
        be_patient(navigator, leg);
        pace = 0;
    } else if (pace > 0) {
        expect_headway(navigator, leg, target_cm);
    }
    if (leg->to->gait == GAIT_DROP) {
        // The landing may be right under the ledge, so it keeps on until it falls.
        Vec3 way = vec3_unit(vec3_flat(vec3_sub(target_cm, leg->from->place_cm)));
        if (!is_level)
            target_cm = vec3_along(target_cm, way, BODY_RADIUS_CM);
        pace = lesser(pace, DROP_PACE);
    }
    return (Steering){is_exact && leg->to->gait == GAIT_WALK ? stop_at(leg, target_cm, pace)
                                                             : toward(leg, target_cm, pace)};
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
    const Leg leg = {state, position_cm, to - 1, to};
    Steering steering;
    if (to->gait == GAIT_RIDE)
        steering = ride(navigator, &leg);
    else if (to->mover >= 0)
        steering = board(navigator, &leg);
    else if (leg.from->mover >= 0)
        steering = alight(navigator, &leg);
    else if (to->gait == GAIT_JUMP)
        steering = jump(navigator, &leg);
    else
        steering = walk(navigator, seat, &leg, pace);
    steering.ahead_cm = place_ahead(navigator, position_cm);
    return steering;
}
