#include "client/bot/rover.h"

#include "client/bot/gunner.h"
#include "client/bot/navigator.h"

#define SEEKING_PLACES_MAX 40000
#define WANDERING_PLACES_MAX 500

// Visits are counted by district. Two that share a counter only make each other less inviting.
#define DISTRICT_CM 250.0
#define DISTRICT_COUNTERS 2048
#define VISIT_COST_CM 2000.0
#define FANCY_CM 1500.0
#define DETOUR_SHARE 0.3

#define LINGER_FRAMES 20   // where no route goes on: a door may open
#define PATIENCE_FRAMES 15 // of waiting, before it looks around
#define AIM_PACE 0.3
#define AIM_STOP_CM 300.0 // this near the goal, it stands still until it has fired
#define TURNING_PACE 0.25 // with its back to the way
#define GAZE_MIN_CM 60.0
#define GAZE_PITCH_MAX_DEG 20.0

struct Rover {
    Navigator navigator;
    Gunner gunner;
    Bounds goal;
    bool has_goal, seeks_goal;
    bool is_wandering; // on the present route

    uint8_t visits[DISTRICT_COUNTERS];
    size_t district;
    uint64_t fancy; // picks the districts that are inviting this time
    double pace;
    int rest_frames; // left, at the end of the route

    double heading_deg;
    Facing glance; // aside from the heading, while it wanders or waits
    int glance_frames;
};

Rover *rover_create(const SimtraceSeat *seat, bool seeks_goal)
{
    Rover *rover = memory_new(1, sizeof *rover);
    Vec3 size_cm = own_vec3(simtrace_goal_size_cm(seat));
    rover->goal = bounds_around(own_vec3(simtrace_goal_cm(seat)), vec3_scale(size_cm, 0.5));
    rover->has_goal = vec3_length(size_cm) > 0;
    rover->seeks_goal = seeks_goal && rover->has_goal;
    rover->heading_deg = simtrace_seat_state(seat)->yaw_deg;
    return rover;
}

void rover_destroy(Rover *rover)
{
    navigator_free(&rover->navigator);
    gunner_free(&rover->gunner);
    free(rover);
}

static size_t district_of(Vec3 place_cm)
{
    uint64_t bits = 0;
    for (int axis = 0; axis < 3; axis++)
        bits = bits * 1000003 + (uint64_t)(int64_t)floor(vec3_axis(place_cm, axis) / DISTRICT_CM);
    return random_mix(bits) % DISTRICT_COUNTERS;
}

static void count_visit(Rover *rover, Vec3 place_cm)
{
    rover->district = district_of(place_cm);
    rover->visits[rover->district] += rover->visits[rover->district] < UINT8_MAX;
}

// With no way to the goal, it tries each district in turn, from the nearest to the goal.
static double rate_for_seeking(const void *object, Vec3 place_cm, double cost_cm)
{
    const Rover *rover = object;
    return -distance_to(rover->goal, place_cm) - DETOUR_SHARE * cost_cm -
           VISIT_COST_CM * rover->visits[district_of(place_cm)];
}

static double rate_for_wandering(const void *object, Vec3 place_cm, double cost_cm)
{
    const Rover *rover = object;
    size_t district = district_of(place_cm);
    Random fancy = random_seeded(rover->fancy, district);
    return random_between(&fancy, 0, FANCY_CM) + DETOUR_SHARE * cost_cm -
           VISIT_COST_CM * rover->visits[district];
}

static void plan(Rover *rover, const SimtraceSeat *seat, const SimtraceState *state, Random *random)
{
    Quest quest = {&rover->goal, NULL, SEEKING_PLACES_MAX, rate_for_seeking, rover};
    rover->pace = 1;
    rover->rest_frames = LINGER_FRAMES;
    if (rover->is_wandering) {
        // Touching the goal would end the footage.
        const Bounds *shunned = rover->has_goal && !rover->seeks_goal ? &rover->goal : NULL;
        quest = (Quest){NULL, shunned, WANDERING_PLACES_MAX, rate_for_wandering, rover};
        rover->fancy = random_next(random);
        rover->pace = random_between(random, 0.45, 1);
        rover->rest_frames = (int)greater(random_between(random, -30, 60), 1);
    }
    navigator_plan(&rover->navigator, seat, state, &quest);
}

static void choose_way(Rover *rover, const SimtraceSeat *seat, const SimtraceState *state,
                       Random *random)
{
    Navigator *navigator = &rover->navigator;
    Vec3 position_cm = own_vec3(state->position_cm);
    navigator_watch(navigator, seat);
    rover->is_wandering |= !rover->seeks_goal;
    if (rover->is_wandering && district_of(position_cm) != rover->district)
        count_visit(rover, position_cm);

    if (navigator_has_arrived(navigator) && --rover->rest_frames <= 0 && state->grounded) {
        count_visit(rover, position_cm);
        // If the goal has not ended the episode, there is something else to do first.
        rover->is_wandering = !rover->seeks_goal || navigator->reaches_goal;
        plan(rover, seat, state, random);
    } else if (navigator_needs_route(navigator, state)) {
        plan(rover, seat, state, random);
    }
}

static void look_around(Rover *rover, Random *random)
{
    bool is_waiting = navigator_is_waiting(&rover->navigator);
    if (!rover->is_wandering && !is_waiting) {
        rover->glance = (Facing){0};
        rover->glance_frames = PATIENCE_FRAMES;
    }
    if (--rover->glance_frames > 0)
        return;
    double span_deg = is_waiting || navigator_has_arrived(&rover->navigator) ? 120 : 45;
    rover->glance.yaw_deg = random_between(random, -span_deg, span_deg);
    rover->glance.pitch_deg = random_between(random, -20, 15);
    rover->glance_frames = (int)random_between(random, 15, 45);
}

static Facing gaze(Rover *rover, Vec3 ahead_cm, const Whim *whim)
{
    Facing facing = {0, rover->heading_deg};
    if (vec3_length(vec3_flat(ahead_cm)) > GAZE_MIN_CM)
        facing = facing_along(ahead_cm);
    rover->heading_deg = facing.yaw_deg;
    facing.pitch_deg = clamp(facing.pitch_deg / 2, -GAZE_PITCH_MAX_DEG, GAZE_PITCH_MAX_DEG);
    facing.pitch_deg += whim->wander_deg / 10;
    facing.yaw_deg += whim->wander_deg + (whim->pause_frames > 0 ? whim->glance_deg : 0);
    return (Facing){facing.pitch_deg + rover->glance.pitch_deg,
                    facing.yaw_deg + rover->glance.yaw_deg};
}

static double choose_pace(const Rover *rover, const SimtraceState *state, const Whim *whim,
                          bool is_aiming)
{
    if (whim->pause_frames > 0)
        return 0;
    if (is_aiming)
        return distance_to(rover->goal, own_vec3(state->position_cm)) < AIM_STOP_CM ? 0 : AIM_PACE;
    double off_deg = fabs(wrap_180_deg(rover->heading_deg - state->yaw_deg));
    return rover->pace * clamp(1.5 - off_deg / 90, TURNING_PACE, 1);
}

SimtraceAction rover_decide(Rover *rover, const SimtraceSeat *seat, const SimtraceState *state,
                            Whim *whim)
{
    Navigator *navigator = &rover->navigator;
    choose_way(rover, seat, state, &whim->random);
    look_around(rover, &whim->random);

    SimtraceAction action = {0};
    bool is_aiming = gunner_aim(&rover->gunner, seat, state, whim, &action);
    Steering steering =
        navigator_steer(navigator, seat, state, choose_pace(rover, state, whim, is_aiming));
    if (!steering.is_delicate) {
        Basis astray = basis_from_view(0, whim->wander_deg);
        steering.move = basis_to_world(&astray, steering.move);
    }
    body_move(state, steering.move, &action);
    // The goal may be overhead.
    action.jump = steering.jump || (navigator->reaches_goal && navigator_has_arrived(navigator) &&
                                    rover->rest_frames == LINGER_FRAMES - 1);
    Facing facing = gaze(rover, vec3_sub(steering.ahead_cm, own_vec3(state->position_cm)), whim);
    if (!is_aiming)
        body_look(state, facing, &action);
    return action;
}
