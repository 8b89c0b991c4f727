#include "client/bot/bot_explorer.h"

#include "client/bot/aim_targets.h"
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

struct Explorer {
    Navigator navigator;
    AimTargets aim;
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

Explorer *explorer_create(const SimtraceSeat *seat, bool seeks_goal)
{
    Explorer *explorer = memory_new(1, sizeof *explorer);
    Vec3 size_cm = own_vec3(simtrace_goal_size_cm(seat));
    explorer->goal = bounds_around(own_vec3(simtrace_goal_cm(seat)), vec3_scale(size_cm, 0.5));
    explorer->has_goal = vec3_length(size_cm) > 0;
    explorer->seeks_goal = seeks_goal && explorer->has_goal;
    explorer->heading_deg = simtrace_seat_state(seat)->yaw_deg;
    return explorer;
}

void explorer_destroy(Explorer *explorer)
{
    navigator_free(&explorer->navigator);
    aim_targets_free(&explorer->aim);
    free(explorer);
}

static size_t district_of(Vec3 place_cm)
{
    uint64_t bits = 0;
    for (int axis = 0; axis < 3; axis++)
        bits = bits * 1000003 + (uint64_t)(int64_t)floor(vec3_axis(place_cm, axis) / DISTRICT_CM);
    return random_mix(bits) % DISTRICT_COUNTERS;
}

static void count_visit(Explorer *explorer, Vec3 place_cm)
{
    explorer->district = district_of(place_cm);
    explorer->visits[explorer->district] += explorer->visits[explorer->district] < UINT8_MAX;
}

// With no way to the goal, it tries each district in turn, from the nearest to the goal.
static double rate_for_seeking(const void *object, Vec3 place_cm, double cost_cm)
{
    const Explorer *explorer = object;
    return -distance_to(explorer->goal, place_cm) - DETOUR_SHARE * cost_cm -
           VISIT_COST_CM * explorer->visits[district_of(place_cm)];
}

static double rate_for_wandering(const void *object, Vec3 place_cm, double cost_cm)
{
    const Explorer *explorer = object;
    size_t district = district_of(place_cm);
    Random fancy = random_seeded(explorer->fancy, district);
    return random_between(&fancy, 0, FANCY_CM) + DETOUR_SHARE * cost_cm -
           VISIT_COST_CM * explorer->visits[district];
}

static void plan(Explorer *explorer, const SimtraceSeat *seat, const SimtraceState *state,
                 Random *random)
{
    PathQuery query = {&explorer->goal, NULL, SEEKING_PLACES_MAX, rate_for_seeking, explorer};
    explorer->pace = 1;
    explorer->rest_frames = LINGER_FRAMES;
    if (explorer->is_wandering) {
        // Touching the goal would end the footage.
        const Bounds *shunned =
            explorer->has_goal && !explorer->seeks_goal ? &explorer->goal : NULL;
        query = (PathQuery){NULL, shunned, WANDERING_PLACES_MAX, rate_for_wandering, explorer};
        explorer->fancy = random_next(random);
        explorer->pace = random_between(random, 0.45, 1);
        explorer->rest_frames = (int)greater(random_between(random, -30, 60), 1);
    }
    navigator_plan(&explorer->navigator, seat, state, &query);
}

static void choose_way(Explorer *explorer, const SimtraceSeat *seat, const SimtraceState *state,
                       Random *random)
{
    Navigator *navigator = &explorer->navigator;
    Vec3 position_cm = own_vec3(state->position_cm);
    navigator_watch(navigator, seat);
    explorer->is_wandering |= !explorer->seeks_goal;
    if (explorer->is_wandering && district_of(position_cm) != explorer->district)
        count_visit(explorer, position_cm);

    if (navigator_has_arrived(navigator) && --explorer->rest_frames <= 0 && state->grounded) {
        count_visit(explorer, position_cm);
        // If the goal has not ended the episode, there is something else to do first.
        explorer->is_wandering = !explorer->seeks_goal || navigator->reaches_goal;
        plan(explorer, seat, state, random);
    } else if (navigator_needs_route(navigator, state)) {
        plan(explorer, seat, state, random);
    }
}

static void look_around(Explorer *explorer, Random *random)
{
    bool is_waiting = navigator_is_waiting(&explorer->navigator);
    if (!explorer->is_wandering && !is_waiting) {
        explorer->glance = (Facing){0};
        explorer->glance_frames = PATIENCE_FRAMES;
    }
    if (--explorer->glance_frames > 0)
        return;
    double span_deg = is_waiting || navigator_has_arrived(&explorer->navigator) ? 120 : 45;
    explorer->glance.yaw_deg = random_between(random, -span_deg, span_deg);
    explorer->glance.pitch_deg = random_between(random, -20, 15);
    explorer->glance_frames = (int)random_between(random, 15, 45);
}

static Facing gaze(Explorer *explorer, Vec3 ahead_cm, const ActionNoise *action_noise)
{
    Facing facing = {0, explorer->heading_deg};
    if (vec3_length(vec3_flat(ahead_cm)) > GAZE_MIN_CM)
        facing = facing_along(ahead_cm);
    explorer->heading_deg = facing.yaw_deg;
    facing.pitch_deg = clamp(facing.pitch_deg / 2, -GAZE_PITCH_MAX_DEG, GAZE_PITCH_MAX_DEG);
    facing.pitch_deg += action_noise->wander_deg / 10;
    facing.yaw_deg +=
        action_noise->wander_deg + (action_noise->pause_frames > 0 ? action_noise->glance_deg : 0);
    return (Facing){facing.pitch_deg + explorer->glance.pitch_deg,
                    facing.yaw_deg + explorer->glance.yaw_deg};
}

static double choose_pace(const Explorer *explorer, const SimtraceState *state,
                          const ActionNoise *action_noise, bool is_aiming)
{
    if (action_noise->pause_frames > 0)
        return 0;
    if (is_aiming)
        return distance_to(explorer->goal, own_vec3(state->position_cm)) < AIM_STOP_CM ? 0
                                                                                       : AIM_PACE;
    double off_deg = fabs(wrap_180_deg(explorer->heading_deg - state->yaw_deg));
    return explorer->pace * clamp(1.5 - off_deg / 90, TURNING_PACE, 1);
}

SimtraceAction explorer_decide(Explorer *explorer, const SimtraceSeat *seat,
                               const SimtraceState *state, ActionNoise *action_noise)
{
    Navigator *navigator = &explorer->navigator;
    choose_way(explorer, seat, state, &action_noise->random);
    look_around(explorer, &action_noise->random);

    SimtraceAction action = {0};
    bool is_aiming = aim_at_targets(&explorer->aim, seat, state, action_noise, &action);
    Steering steering = navigator_steer(navigator, seat, state,
                                        choose_pace(explorer, state, action_noise, is_aiming));
    if (!steering.is_delicate) {
        Basis astray = basis_from_view(0, action_noise->wander_deg);
        steering.move = basis_to_world(&astray, steering.move);
    }
    pawn_control_move(state, steering.move, &action);
    // The goal may be overhead.
    action.jump = steering.jump || (navigator->reaches_goal && navigator_has_arrived(navigator) &&
                                    explorer->rest_frames == LINGER_FRAMES - 1);
    Facing facing =
        gaze(explorer, vec3_sub(steering.ahead_cm, own_vec3(state->position_cm)), action_noise);
    if (!is_aiming)
        pawn_control_look(state, facing, &action);
    return action;
}
