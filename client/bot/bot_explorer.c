#include "client/bot/bot_explorer.h"

#include "client/bot/aim_targets.h"
#include "client/bot/seat_navigation.h"
#include "common/base/unshare.h"

#define SEEKING_NODES_MAX 40000
#define WANDERING_NODES_MAX 500
#define GOAL_CLEARANCE_CM 220.0

// Visits are counted by region, in a hash table. A collision only lowers both regions' scores.
#define REGION_CM 250.0
#define REGION_COUNTERS 2048
#define VISIT_COST_CM 2000.0
#define RANDOM_BONUS_CM 1500.0
#define PATH_COST_WEIGHT 0.3

#define DEAD_END_WAIT_FRAMES 20     // where no route goes on: a door may open
#define LOOK_AROUND_DELAY_FRAMES 15 // of waiting, before it looks around
#define AIM_THROTTLE 0.3
#define AIM_STOP_CM 300.0     // this near the goal, it stands still until it has fired
#define TURNING_THROTTLE 0.25 // while it faces away from the route
#define LOOK_AHEAD_MIN_CM 60.0
#define LOOK_PITCH_MAX_DEG 20.0

struct Explorer {
    Navigator navigator;
    AimTargets aim;
    Bounds goal;
    bool has_goal, seeks_goal;
    bool is_wandering; // on the present route

    uint8_t visits[REGION_COUNTERS];
    size_t region;
    uint64_t bonus_seed; // of the regions' random bonuses in this plan
    double throttle;
    int rest_frames; // left, at the end of the route

    double heading_deg;
    Facing glance; // aside from the heading, while it wanders or waits
    int glance_frames;
};

Explorer *explorer_create(const SimtraceSeat *seat, bool seeks_goal)
{
    Explorer *explorer = memory_new(1, sizeof *explorer);
    Vec3 size_cm = vec3_from_public(simtrace_goal_size_cm(seat));
    explorer->goal =
        bounds_around(vec3_from_public(simtrace_goal_cm(seat)), vec3_scale(size_cm, 0.5));
    explorer->has_goal = vec3_length(size_cm) > 0;
    explorer->seeks_goal = seeks_goal && explorer->has_goal;
    explorer->heading_deg = simtrace_seat_state(seat)->yaw_deg;
    return explorer;
}

Explorer *explorer_copy(const Explorer *explorer)
{
    Explorer *copy = memory_copy(explorer, sizeof *explorer);
    navigator_unshare(&copy->navigator);
    array_unshare(&copy->aim.targets);
    return copy;
}

void explorer_destroy(Explorer *explorer)
{
    navigator_free(&explorer->navigator);
    aim_targets_free(&explorer->aim);
    free(explorer);
}

bool explorer_has_no_route(const Explorer *explorer)
{
    return explorer->navigator.failed_plans > 0;
}

static size_t region_of(Vec3 position_cm)
{
    uint64_t bits = 0;
    for (int axis = 0; axis < 3; axis++)
        bits = bits * 1000003 + (uint64_t)(int64_t)floor(vec3_axis(position_cm, axis) / REGION_CM);
    return random_mix(bits) % REGION_COUNTERS;
}

static void count_visit(Explorer *explorer, Vec3 position_cm)
{
    explorer->region = region_of(position_cm);
    explorer->visits[explorer->region] += explorer->visits[explorer->region] < UINT8_MAX;
}

// With no route to the goal, it tries each region in turn, from the nearest to the goal.
static double score_for_seeking(const void *object, Vec3 position_cm, double cost_cm)
{
    const Explorer *explorer = object;
    return -distance_to(explorer->goal, position_cm) - PATH_COST_WEIGHT * cost_cm -
           VISIT_COST_CM * explorer->visits[region_of(position_cm)];
}

static double score_for_wandering(const void *object, Vec3 position_cm, double cost_cm)
{
    const Explorer *explorer = object;
    size_t region = region_of(position_cm);
    Random bonus_seed = random_seeded(explorer->bonus_seed, region);
    return random_between(&bonus_seed, 0, RANDOM_BONUS_CM) + PATH_COST_WEIGHT * cost_cm -
           VISIT_COST_CM * explorer->visits[region];
}

static void plan(Explorer *explorer, const SimtraceSeat *seat, const SimtraceState *state,
                 Random *random)
{
    const NavState nav = seat_nav_state(seat, state);
    PathQuery query = {&explorer->goal, SEEKING_NODES_MAX, score_for_seeking, explorer};
    explorer->throttle = 1;
    explorer->rest_frames = DEAD_END_WAIT_FRAMES;
    if (explorer->is_wandering) {
        query = (PathQuery){NULL, WANDERING_NODES_MAX, score_for_wandering, explorer};
        // Touching the goal would end the episode.
        query.avoid = &explorer->goal;
        query.avoid_count = explorer->has_goal && !explorer->seeks_goal;
        query.clearance_cm = GOAL_CLEARANCE_CM;
        explorer->bonus_seed = random_next(random);
        explorer->throttle = random_between(random, 0.45, 1);
        explorer->rest_frames = (int)greater(random_between(random, -30, 60), 1);
    }
    navigator_plan(&explorer->navigator, &nav, &query);
}

static void update_route(Explorer *explorer, const SimtraceSeat *seat, const SimtraceState *state,
                         Random *random)
{
    const NavState nav = seat_nav_state(seat, state);
    Navigator *navigator = &explorer->navigator;
    Vec3 position_cm = vec3_from_public(state->position_cm);
    seat_update_movers(seat, &navigator->movers);
    explorer->is_wandering |= !explorer->seeks_goal;
    if (explorer->is_wandering && region_of(position_cm) != explorer->region)
        count_visit(explorer, position_cm);

    if (navigator_has_arrived(navigator) && --explorer->rest_frames <= 0 && state->grounded) {
        count_visit(explorer, position_cm);
        // If the goal has not ended the episode, there is something else to do first.
        explorer->is_wandering = !explorer->seeks_goal || navigator->reaches_goal;
        plan(explorer, seat, state, random);
    } else if (navigator_needs_route(navigator, &nav)) {
        plan(explorer, seat, state, random);
    }
}

static void look_around(Explorer *explorer, Random *random)
{
    bool is_waiting = navigator_is_waiting(&explorer->navigator);
    if (!explorer->is_wandering && !is_waiting) {
        explorer->glance = (Facing){0};
        explorer->glance_frames = LOOK_AROUND_DELAY_FRAMES;
    }
    if (--explorer->glance_frames > 0)
        return;
    double span_deg = is_waiting || navigator_has_arrived(&explorer->navigator) ? 120 : 45;
    explorer->glance.yaw_deg = random_between(random, -span_deg, span_deg);
    explorer->glance.pitch_deg = random_between(random, -20, 15);
    explorer->glance_frames = (int)random_between(random, 15, 45);
}

static Facing choose_facing(Explorer *explorer, Vec3 ahead_cm, const ActionNoise *action_noise)
{
    Facing facing = {0, explorer->heading_deg};
    if (vec3_length(vec3_flat(ahead_cm)) > LOOK_AHEAD_MIN_CM)
        facing = facing_along(ahead_cm);
    explorer->heading_deg = facing.yaw_deg;
    facing.pitch_deg = clamp(facing.pitch_deg / 2, -LOOK_PITCH_MAX_DEG, LOOK_PITCH_MAX_DEG);
    facing.pitch_deg += action_noise->wander_deg / 10;
    facing.yaw_deg +=
        action_noise->wander_deg + (action_noise->pause_frames > 0 ? action_noise->glance_deg : 0);
    return (Facing){facing.pitch_deg + explorer->glance.pitch_deg,
                    facing.yaw_deg + explorer->glance.yaw_deg};
}

static double choose_throttle(const Explorer *explorer, const SimtraceState *state,
                              const ActionNoise *action_noise, bool is_aiming)
{
    if (action_noise->pause_frames > 0)
        return 0;
    if (is_aiming)
        return distance_to(explorer->goal, vec3_from_public(state->position_cm)) < AIM_STOP_CM
                   ? 0
                   : AIM_THROTTLE;
    double off_deg = fabs(wrap_180_deg(explorer->heading_deg - state->yaw_deg));
    return explorer->throttle * clamp(1.5 - off_deg / 90, TURNING_THROTTLE, 1);
}

SimtraceAction explorer_decide(Explorer *explorer, const SimtraceSeat *seat,
                               const SimtraceState *state, ActionNoise *action_noise)
{
    const NavState nav = seat_nav_state(seat, state);
    Navigator *navigator = &explorer->navigator;
    update_route(explorer, seat, state, &action_noise->random);
    look_around(explorer, &action_noise->random);

    SimtraceAction action = {0};
    bool is_aiming = aim_at_targets(&explorer->aim, seat, state, action_noise, &action);
    Steering steering =
        navigator_steer(navigator, &nav, choose_throttle(explorer, state, action_noise, is_aiming));
    if (!steering.is_precise) {
        Basis heading_error = basis_from_view(0, action_noise->wander_deg);
        steering.move = basis_to_world(&heading_error, steering.move);
    }
    pawn_control_move(state, steering.move, &action);
    // The goal may be overhead.
    action.jump = steering.jump || (navigator->reaches_goal && navigator_has_arrived(navigator) &&
                                    explorer->rest_frames == DEAD_END_WAIT_FRAMES - 1);
    Facing facing = choose_facing(
        explorer, vec3_sub(steering.ahead_cm, vec3_from_public(state->position_cm)), action_noise);
    if (!is_aiming)
        pawn_control_look(state, facing, &action);
    return action;
}
