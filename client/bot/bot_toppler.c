#include "client/bot/bot_toppler.h"

#include "client/bot/seat_navigation.h"
#include "common/base/unshare.h"

#define NODES_MAX 1500
#define TASK_FRAMES_MAX 210
#define REPLAN_DISTANCE_CM 120.0 // that the target has moved
#define REPLAN_FRAMES 20         // at least, for that

// Choosing a target. Each term is the length of a walk that it is worth.
#define UNMOVED_BONUS_CM 900.0
#define HEIGHT_BONUS_PER_CM 2.5
#define TRY_COST_CM 900.0
#define RANDOM_BONUS_CM 500.0
#define MOVED_CM 20.0
// Mass is not shown to clients, so a body whose box is longer than this counts as too heavy.
#define PORTABLE_SIZE_MAX_CM 125.0
#define THROW_DISTANCE_MIN_CM 250.0 // from a projectile to a good target for it

#define SHOOT_CHANCE 0.25
#define THROW_CHANCE 0.45
#define SHOOT_RANGE_CM 650.0
#define THROW_RANGE_CM 480.0
#define USE_RANGE_CM 250.0
#define CHARGE_RANGE_CM 260.0
#define CHARGE_FRAMES 22
// A tower takes about this long to fall.
#define WATCH_FRAMES_MIN 45
#define WATCH_FRAMES_MAX 70
#define CHARGE_TOLERANCE_DEG 15.0
#define AIM_TOLERANCE_FRACTION 0.5 // of the target's least half size
#define AIM_TOLERANCE_MIN_DEG 1.0
#define PITCH_MIN_DEG (-30.0)   // unless it aims, so that it sees more than the floor
#define THROW_SPEED_CM_S 1150.0 // a guess, for the drop of a throw
#define GRAVITY_CM_S2 980.0
#define CARRY_PITCH_DEG (-8.0)
#define LOOK_AHEAD_MIN_CM 60.0
#define TURNING_THROTTLE 0.25
#define JUMP_STALL_FRAMES 12

typedef enum Task {
    TASK_WATCH, // what the last task has done
    TASK_CHARGE,
    TASK_SHOOT,
    TASK_USE, // picks a small body up, or pushes a door
    TASK_AWAIT_GRAB,
    TASK_THROW,
} Task;

typedef struct KnownBody {
    int32_t actor;
    Vec3 first_cm; // where it was first seen
    int tries;
} KnownBody;

struct Toppler {
    Navigator navigator;
    Array(KnownBody) bodies;
    int32_t first_unseen_actor;
    uint32_t use_button; // its bit, or 0

    Task task;
    int32_t target, held; // actors, or -1
    int32_t start_frame, end_frame;
    bool is_charging;
    Vec3 planned_for_cm, aim_error_cm;
    double throttle;
};

// What every step of a task looks at.
typedef struct Situation {
    const SimtraceSeat *seat;
    const SimtraceState *state;
    ActionNoise *action_noise;
    Vec3 eye_cm;
    Bounds target;
} Situation;

static bool is_any_body(const void *object, const Actor *body)
{
    (void)object;
    (void)body;
    return true;
}

Toppler *toppler_create(const SimtraceSeat *seat)
{
    Toppler *toppler = memory_new(1, sizeof *toppler);
    int use = simtrace_find_button(seat, "use");
    toppler->use_button = use < 0 ? 0 : 1U << use;
    toppler->navigator.pushes_body = is_any_body;
    toppler->target = -1;
    toppler->held = simtrace_seat_held_actor(seat);
    return toppler;
}

Toppler *toppler_copy(const Toppler *toppler)
{
    Toppler *copy = memory_copy(toppler, sizeof *toppler);
    navigator_unshare(&copy->navigator);
    array_unshare(&copy->bodies);
    return copy;
}

void toppler_destroy(Toppler *toppler)
{
    navigator_free(&toppler->navigator);
    array_free(&toppler->bodies);
    free(toppler);
}

// Choosing a task

static void update_bodies(Toppler *toppler, const SimtraceSeat *seat)
{
    SimtraceActor actor;
    size_t kept = 0;
    array_for_each (body, &toppler->bodies)
        if (simtrace_actor(seat, body->actor, &actor) && actor.is_body)
            toppler->bodies.items[kept++] = *body;
    toppler->bodies.count = kept;
    for (int32_t id; simtrace_actor(
             seat, id = simtrace_next_actor(seat, toppler->first_unseen_actor - 1), &actor);
         toppler->first_unseen_actor = id + 1)
        if (actor.is_body)
            array_push(&toppler->bodies, (KnownBody){id, bounds_centre(actor_bounds(&actor))});
}

static bool is_portable(Bounds bounds)
{
    Vec3 half_cm = bounds_half_size(bounds);
    return 2 * greater(half_cm.x, greater(half_cm.y, half_cm.z)) < PORTABLE_SIZE_MAX_CM;
}

// A projectile is best near, and already down. A target is best high, and still standing.
static double score_cm(const Toppler *toppler, Task task, const KnownBody *body, Bounds bounds,
                       Vec3 position_cm)
{
    Vec3 centre_cm = bounds_centre(bounds);
    double distance_cm = horizontal_distance(centre_cm, position_cm);
    double score = -distance_cm - TRY_COST_CM * body->tries;
    if (task == TASK_USE)
        return is_portable(bounds) ? score - HEIGHT_BONUS_PER_CM * bounds.min.z : -INFINITY;
    if (toppler->held >= 0 && distance_cm < THROW_DISTANCE_MIN_CM)
        score -= UNMOVED_BONUS_CM;
    if (vec3_distance(centre_cm, body->first_cm) < MOVED_CM)
        score += UNMOVED_BONUS_CM;
    double eye_level_cm = position_cm.z + STANDING_HEIGHT_CM / 2;
    return score - HEIGHT_BONUS_PER_CM * fabs(centre_cm.z - eye_level_cm);
}

static int32_t choose_body(Toppler *toppler, const Situation *now, Task task)
{
    KnownBody *best = NULL;
    double best_cm = -INFINITY;
    array_for_each (body, &toppler->bodies) {
        SimtraceActor actor;
        // One that blocks no pawn is in somebody's hands.
        if (!simtrace_actor(now->seat, body->actor, &actor) || !actor.blocks_pawns)
            continue;
        double score = score_cm(toppler, task, body, actor_bounds(&actor),
                                vec3_from_public(now->state->position_cm)) +
                       random_between(&now->action_noise->random, 0, RANDOM_BONUS_CM);
        if (score > best_cm) {
            best_cm = score;
            best = body;
        }
    }
    if (!best)
        return -1;
    best->tries++;
    return best->actor;
}

static void start_task(Toppler *toppler, const Situation *now, Task task, int32_t target,
                       int32_t frames)
{
    toppler->task = task;
    toppler->target = target;
    toppler->start_frame = now->state->frame;
    toppler->end_frame = now->state->frame + frames;
    toppler->is_charging = toppler->navigator.has_route = false;
}

static void watch(Toppler *toppler, const Situation *now)
{
    start_task(
        toppler, now, TASK_WATCH, toppler->target,
        (int32_t)random_between(&now->action_noise->random, WATCH_FRAMES_MIN, WATCH_FRAMES_MAX));
}

static void choose_task(Toppler *toppler, const Situation *now)
{
    Random *random = &now->action_noise->random;
    update_bodies(toppler, now->seat);
    Task task = TASK_THROW;
    if (toppler->held < 0) {
        double lot = random_between(random, 0, 1);
        task = lot < SHOOT_CHANCE ? TASK_SHOOT : TASK_CHARGE;
        if (toppler->use_button && lot > 1 - THROW_CHANCE)
            task = TASK_USE;
    }
    int32_t target = choose_body(toppler, now, task);
    SimtraceActor actor;
    if (task == TASK_SHOOT && toppler->use_button && simtrace_actor(now->seat, target, &actor) &&
        !is_portable(actor_bounds(&actor)))
        task = TASK_USE;
    start_task(toppler, now, task, target, TASK_FRAMES_MAX);
    toppler->throttle = random_between(random, 0.5, 0.85);
    toppler->aim_error_cm = action_noise_aim_error_cm(now->action_noise);
    if (target < 0)
        watch(toppler, now);
}

// Carrying a task out

static double score_by_nearness(const void *target, Vec3 position_cm, double cost_cm)
{
    (void)cost_cm;
    return -distance_to(*(const Bounds *)target, position_cm);
}

static Facing facing_target(const Situation *now)
{
    Facing facing = facing_along(vec3_sub(bounds_centre(now->target), now->eye_cm));
    facing.pitch_deg = greater(facing.pitch_deg, PITCH_MIN_DEG);
    return facing;
}

static void walk_to_target(Toppler *toppler, const Situation *now, SimtraceAction *action)
{
    const NavState nav = seat_nav_state(now->seat, now->state);
    Navigator *navigator = &toppler->navigator;
    const SimtraceState *state = now->state;
    Vec3 centre_cm = bounds_centre(now->target);
    bool is_stale = vec3_distance(centre_cm, toppler->planned_for_cm) > REPLAN_DISTANCE_CM &&
                    state->frame - navigator->planned_frame > REPLAN_FRAMES;
    if (navigator_needs_route(navigator, &nav) || (is_stale && state->grounded)) {
        // The top of a tower is reached at its foot.
        Bounds goal = now->target;
        goal.min.z = lesser(goal.min.z, state->position_cm.z);
        navigator_plan(navigator, &nav, &(PathQuery){&goal, NODES_MAX, score_by_nearness, &goal});
        toppler->planned_for_cm = centre_cm;
    }
    Steering steering = navigator_steer(navigator, &nav, toppler->throttle);
    Vec3 ahead_cm = vec3_sub(steering.ahead_cm, vec3_from_public(state->position_cm));
    Facing facing = facing_target(now);
    if (vec3_length(vec3_flat(ahead_cm)) > LOOK_AHEAD_MIN_CM)
        facing.yaw_deg = facing_along(ahead_cm).yaw_deg + now->action_noise->wander_deg;
    if (toppler->held >= 0)
        facing.pitch_deg = CARRY_PITCH_DEG;
    double off_deg = pawn_control_look(state, facing, action);
    double throttle = steering.is_precise ? 1 : clamp(1.5 - off_deg / 60, TURNING_THROTTLE, 1);
    pawn_control_move(state, vec3_scale(steering.move, throttle), action);
    // Fallen bodies can wedge against each other.
    action->jump =
        steering.jump || (state->collision && navigator->stalled_frames > JUMP_STALL_FRAMES);
}

// Whether nothing but bodies is between the eye and the target, as far as one ray shows.
static bool is_in_range(const Toppler *toppler, const Situation *now, double range_cm)
{
    Vec3 centre_cm = bounds_centre(now->target);
    if (vec3_distance(now->eye_cm, centre_cm) > range_cm)
        return false;
    int32_t hit = simtrace_raycast(now->seat, SIMTRACE_RAY_BODY, now->state->eye_cm,
                                   vec3_to_public(centre_cm), NULL);
    SimtraceActor actor;
    return hit == toppler->target || !simtrace_actor(now->seat, hit, &actor) ||
           (actor.is_body && is_portable(actor_bounds(&actor)));
}

// Returns whether the view is on the aim point.
static bool aim(const Toppler *toppler, const Situation *now, SimtraceAction *action)
{
    Vec3 line_cm = vec3_sub(bounds_centre(now->target), now->eye_cm);
    if (toppler->task == TASK_THROW) {
        double flight_s = vec3_length(line_cm) / THROW_SPEED_CM_S;
        line_cm.z += GRAVITY_CM_S2 * flight_s * flight_s / 2;
    }
    if (toppler->task != TASK_USE) {
        Vec3 ahead = vec3_unit(vec3_flat(line_cm));
        line_cm = raised(vec3_along(line_cm, (Vec3){-ahead.y, ahead.x, 0}, toppler->aim_error_cm.y),
                         toppler->aim_error_cm.z);
    }
    Vec3 half_cm = bounds_half_size(now->target);
    double tolerance_cm = AIM_TOLERANCE_FRACTION * lesser(half_cm.x, lesser(half_cm.y, half_cm.z));
    return pawn_control_look(now->state, facing_along(line_cm), action) <
           greater(atan2_deg(tolerance_cm, vec3_length(line_cm)), AIM_TOLERANCE_MIN_DEG);
}

static void charge(Toppler *toppler, const Situation *now, SimtraceAction *action)
{
    if (!toppler->is_charging && !is_in_range(toppler, now, CHARGE_RANGE_CM)) {
        walk_to_target(toppler, now, action);
    } else if (toppler->is_charging) {
        action->move_forward = 1;
    } else if (pawn_control_look(now->state, facing_target(now), action) < CHARGE_TOLERANCE_DEG) {
        toppler->is_charging = true;
        toppler->end_frame = now->state->frame + CHARGE_FRAMES;
    }
}

static void fire_at_target(Toppler *toppler, const Situation *now, SimtraceAction *action)
{
    if (!is_in_range(toppler, now, toppler->held >= 0 ? THROW_RANGE_CM : SHOOT_RANGE_CM)) {
        walk_to_target(toppler, now, action);
    } else if (aim(toppler, now, action)) {
        action->fire = true;
        toppler->held = -1;
        watch(toppler, now);
    }
}

static void use_target(Toppler *toppler, const Situation *now, BotInput *input)
{
    if (!is_in_range(toppler, now, USE_RANGE_CM)) {
        walk_to_target(toppler, now, &input->action);
    } else if (aim(toppler, now, &input->action)) {
        input->buttons = toppler->use_button;
        Vec3 forward = basis_from_view(now->state->pitch_deg, now->state->yaw_deg).forward;
        Vec3 end_cm = vec3_along(now->eye_cm, forward, 2 * USE_RANGE_CM);
        int32_t seen = simtrace_raycast(now->seat, SIMTRACE_RAY_SHOT, now->state->eye_cm,
                                        vec3_to_public(end_cm), NULL);
        start_task(toppler, now, TASK_AWAIT_GRAB, seen, TASK_FRAMES_MAX);
    }
}

// A held body blocks no pawn. In realtime the server's word on that comes some frames later.
static void await_grab(Toppler *toppler, const Situation *now, const SimtraceActor *target)
{
    if (simtrace_seat_state(now->seat)->frame <= toppler->start_frame + 1)
        return;
    if (target->blocks_pawns) {
        watch(toppler, now);
        return;
    }
    toppler->held = toppler->target;
    choose_task(toppler, now);
}

static void end_task(Toppler *toppler, const Situation *now, SimtraceAction *action)
{
    action->fire = toppler->held >= 0;
    toppler->held = -1;
    if (action->fire || toppler->is_charging)
        watch(toppler, now);
    else
        choose_task(toppler, now);
}

BotInput toppler_decide(Toppler *toppler, const SimtraceSeat *seat, const SimtraceState *state,
                        ActionNoise *action_noise)
{
    BotInput input = {0};
    SimtraceActor target = {0};
    simtrace_actor(seat, toppler->target, &target);
    Situation now = {seat, state, action_noise, vec3_from_public(state->eye_cm),
                     actor_bounds(&target)};
    seat_update_movers(seat, &toppler->navigator.movers);
    if (state->frame >= toppler->end_frame || (!target.is_body && toppler->task != TASK_WATCH)) {
        end_task(toppler, &now, &input.action);
        return input;
    }
    if (action_noise->pause_frames > 0 || !target.is_body)
        return input;
    switch (toppler->task) {
    case TASK_WATCH:
        pawn_control_look(state, facing_target(&now), &input.action);
        break;
    case TASK_CHARGE:
        charge(toppler, &now, &input.action);
        break;
    case TASK_SHOOT:
    case TASK_THROW:
        fire_at_target(toppler, &now, &input.action);
        break;
    case TASK_USE:
        use_target(toppler, &now, &input);
        break;
    case TASK_AWAIT_GRAB:
        await_grab(toppler, &now, &target);
        break;
    }
    return input;
}
