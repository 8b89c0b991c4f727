#include "client/bot/bot_expert.h"

#include "client/bot/carrying.h"
#include "client/bot/objective_target.h"

#define FRAME_S (1.0 / FRAMES_PER_SECOND)

#define TURN_FRACTION 0.3            // of what is left to turn, each frame
#define TURN_FRACTION_PER_ACTION 0.9 // at most, so that a repeated action does not overshoot
#define TURN_MAX_DEG 6.0
#define LOOK_AHEAD_MIN_CM 25.0
#define FULL_SPEED_DEG 15.0 // it slows down as its view strays further from its way,
#define STANDSTILL_DEG 60.0 // and from here on only turns
#define AIM_EARLY_CM 120.0  // this far out of reach, it starts to aim
#define AIM_THROTTLE 0.4
#define CARRY_THROTTLE 0.6
#define DRAG_SHARE 0.5 // of that, while it has no room to turn with a body
#define CATCHING_THROTTLE 0.06
#define BRAKING_CM 100.0
#define ARRIVAL_CM 6.0

#define RETREAT_FRAMES 12
#define RETREAT_CM 100.0
#define RETREAT_TURN_DEG 137.5 // from one to the next, which spreads them evenly

#define OBEYED_MOVE_ERROR 0.2
#define PRESS_INTERVAL_FRAMES 12
#define SHOT_INTERVAL_FRAMES 6
#define PRESS_TOLERANCE_DEG 8.0
#define SHOT_TOLERANCE_FRACTION 0.6 // of the target's radius

#define CLOSE_CARRY_PITCH_DEG (-75.0)
#define RELEASE_TOLERANCE_CM 8.0
#define RELEASE_SPEED_MAX_CM_S 50.0
#define RELEASE_PATIENCE_FRAMES 45 // after each such time, it is less particular
#define SETTLE_FRAMES 60           // that a script has to accept a body that is in its place

struct Expert {
    RouteFollower follower;
    int frames_per_action;

    // Of the latest decision.
    bool has_decided;
    int32_t frame;
    BotInput input;
    TargetKind kind;
    ActorId actor;
    Vec3 place_cm;

    int32_t trigger_frame; // of its latest press or shot that was played
    int32_t reach_frame;   // since which the target has been in reach
    int32_t placed_frame;  // since which the body has been in its place
    bool is_replacing;     // a body whose place the script has not accepted
    Vec3 aim_error_cm;
    ActorId
        caught_body; // which it carries close to its feet from then on, to pass wherever it does
    int32_t retreat_end_frame;
    int retreat_count;
    Vec3 retreat_move;
};

typedef struct Situation {
    const SimtraceSeat *seat;
    const SimtraceState *state;
    NavState nav;
    Vec3 position_cm, eye_cm;
    ObjectiveTarget target;
    uint32_t button; // its bit, or 0
    bool was_obeyed;
    ActionNoise *action_noise;
} Situation;

Expert *expert_create(int frames_per_action)
{
    Expert *expert = memory_new(1, sizeof *expert);
    expert->frames_per_action = frames_per_action;
    expert->trigger_frame = INT32_MIN / 2;
    expert->caught_body = ACTOR_NONE;
    return expert;
}

Expert *expert_copy(const Expert *expert)
{
    Expert *copy = memory_copy(expert, sizeof *expert);
    route_follower_unshare(&copy->follower);
    return copy;
}

void expert_destroy(Expert *expert)
{
    route_follower_free(&expert->follower);
    free(expert);
}

bool expert_has_no_route(const Expert *expert)
{
    return expert->follower.navigator.failed_plans > 0;
}

static const Actor *live_actor(const SimtraceSeat *seat, ActorId id)
{
    const Actor *actor = scene_actor(seat_scene(seat), id);
    return actor && !(actor->flags & ACTOR_DESTROYED) ? actor : NULL;
}

static Vec3 velocity_cm_s(const SimtraceSeat *seat, const Actor *actor)
{
    SimtraceActor seen;
    simtrace_actor(seat, actor->id, &seen);
    return vec3_from_public(seen.velocity_cm_s);
}

// Looking and pressing

static float look_units(const Expert *expert, double remaining_deg)
{
    double fraction = lesser(TURN_FRACTION, TURN_FRACTION_PER_ACTION / expert->frames_per_action);
    return (float)(clamp(wrap_180_deg(remaining_deg) * fraction, -TURN_MAX_DEG, TURN_MAX_DEG) /
                   PAWN_CONTROL_LOOK_DEG_PER_UNIT);
}

// Returns how far off the view still is, before this action.
static double look(const Expert *expert, const Situation *now, Facing facing,
                   SimtraceAction *action)
{
    double down_deg = now->state->pitch_deg - facing.pitch_deg;
    double right_deg = facing.yaw_deg - now->state->yaw_deg;
    action->look_pitch = look_units(expert, down_deg);
    action->look_yaw = look_units(expert, right_deg);
    return greater(fabs(wrap_180_deg(down_deg)), fabs(wrap_180_deg(right_deg)));
}

static double look_at(const Expert *expert, const Situation *now, Vec3 point_cm,
                      SimtraceAction *action)
{
    return look(expert, now, facing_along(vec3_sub(point_cm, now->eye_cm)), action);
}

static void look_level(const Expert *expert, const Situation *now, SimtraceAction *action)
{
    look(expert, now, (Facing){0, now->state->yaw_deg}, action);
}

// A button must come up between two presses, and the result of one must be seen before the next.
static void press(const Expert *expert, const Situation *now, BotInput *input)
{
    if (!(seat_played_action(now->seat, now->state->frame).declared & now->button) &&
        seat_received_frame(now->seat) - expert->trigger_frame >= PRESS_INTERVAL_FRAMES)
        input->buttons = now->button;
}

// Walking

static void move_toward(const Expert *expert, const Situation *now, Vec3 offset_cm,
                        SimtraceAction *action)
{
    double braking_cm =
        greater(BRAKING_CM, 1.5 * TOP_SPEED_CM_S * FRAME_S * expert->frames_per_action);
    if (vec3_length(offset_cm) > ARRIVAL_CM)
        pawn_control_move(now->state,
                          vec3_limit(vec3_scale(offset_cm, 1 / braking_cm), AIM_THROTTLE), action);
}

// From the pawn to where it does best to stand, on the line through the target.
static Vec3 offset_to_stand(const Situation *now)
{
    Vec3 line_cm = vec3_flat(
        vec3_sub(objective_target_point(&now->target, now->position_cm), now->position_cm));
    return vec3_along(line_cm, vec3_unit(line_cm),
                      -objective_target_stand_off_cm(&now->target, now->position_cm));
}

static bool can_step(const Expert *expert, const Situation *now, Vec3 offset_cm)
{
    Terrain *terrain = expert->follower.navigator.context.terrain;
    if (!terrain || !now->state->grounded)
        return true;
    Vec3 step_cm = vec3_limit(offset_cm, 2 * ARRIVAL_CM);
    TerrainWalk walk = terrain_walk(terrain, now->position_cm, vec3_add(now->position_cm, step_cm));
    return walk.grounded && !walk.on_edge &&
           vec3_dot(vec3_sub(walk.end_cm, now->position_cm), step_cm) >
               vec3_dot(step_cm, step_cm) / 2;
}

// A route ends near its last waypoint, and this covers the rest.
static void close_in(const Expert *expert, const Situation *now, SimtraceAction *action)
{
    const ObjectiveTarget *target = &now->target;
    Vec3 offset_cm = offset_to_stand(now);
    Vec3 line_cm = vec3_sub(objective_target_point(target, now->position_cm), now->position_cm);
    bool is_solid = target->actor && (target->actor->flags & ACTOR_BLOCKS_PAWNS);
    if (vec3_dot(offset_cm, line_cm) > 0 && (is_solid || can_step(expert, now, offset_cm)))
        move_toward(expert, now, offset_cm, action);
    action->jump = target->kind == TARGET_STAND && target->within_cm == 0 && now->state->grounded &&
                   target->bounds.min.z > now->position_cm.z + CAPSULE_HALF_HEIGHT_CM &&
                   target->bounds.max.z > target->bounds.min.z;
}

static size_t list_avoided(const Situation *now, Bounds avoid[SIMTRACE_AVOID_MAX])
{
    SimtraceObjective objective;
    size_t count = 0;
    simtrace_seat_objective(now->seat, &objective);
    for (int32_t i = 0; i < objective.avoid_count; i++) {
        const Actor *actor = live_actor(now->seat, objective.avoid[i]);
        if (actor && actor != now->target.actor && actor != now->target.held)
            avoid[count++] = actor->bounds;
    }
    return count;
}

// What went wrong would go wrong again from the same place, so it steps away, each time another
// way.
static void start_retreat(Expert *expert, const Situation *now)
{
    Terrain *terrain = expert->follower.navigator.context.terrain;
    for (int tries = 0; terrain && tries < 5; tries++) {
        Vec3 direction = basis_from_view(0, ++expert->retreat_count * RETREAT_TURN_DEG).forward;
        Vec3 end_cm = vec3_along(now->position_cm, direction, RETREAT_CM);
        TerrainWalk walk = terrain_walk(terrain, now->position_cm, end_cm);
        if (walk.grounded && !walk.on_edge &&
            horizontal_distance(walk.end_cm, end_cm) < RETREAT_CM / 2) {
            expert->retreat_move = vec3_scale(direction, AIM_THROTTLE);
            expert->retreat_end_frame = now->state->frame + RETREAT_FRAMES;
            return;
        }
    }
}

static double throttle_for(const Situation *now, Vec3 move)
{
    double off_deg = fabs(wrap_180_deg(facing_along(move).yaw_deg - now->state->yaw_deg));
    return clamp((STANDSTILL_DEG - off_deg) / (STANDSTILL_DEG - FULL_SPEED_DEG), 0, 1);
}

static void approach(Expert *expert, const Situation *now, SimtraceAction *action)
{
    const ObjectiveTarget *target = &now->target;
    const ActionNoise *noise = now->action_noise;
    Bounds avoid[SIMTRACE_AVOID_MAX];
    Destination destination = {.bounds = target->bounds,
                               .find_end = objective_target_find_end,
                               .object = target,
                               .avoid = avoid,
                               .avoid_count = list_avoided(now, avoid),
                               .reach_cm = objective_target_reach_cm(target)};
    Vec3 aim_cm;
    bool is_aiming = objective_target_is_in_reach(target, now->position_cm, AIM_EARLY_CM, &aim_cm);
    double throttle = is_aiming ? AIM_THROTTLE : target->held ? CARRY_THROTTLE : 1;
    Steering steering = route_follower_steer(&expert->follower, &now->nav, &destination,
                                             now->was_obeyed, noise->pause_frames ? 0 : throttle);

    if (route_follower_is_stuck(&expert->follower))
        start_retreat(expert, now);

    Vec3 ahead_cm = vec3_flat(vec3_sub(steering.ahead_cm, now->position_cm));
    bool has_arrived = route_follower_has_arrived(&expert->follower);
    if (has_arrived)
        ahead_cm = vec3_flat(vec3_sub(bounds_centre(target->bounds), now->position_cm));
    Facing facing = {noise->wander_deg / 10, now->state->yaw_deg};
    if (vec3_length(ahead_cm) > LOOK_AHEAD_MIN_CM)
        facing.yaw_deg = facing_along(ahead_cm).yaw_deg + noise->wander_deg +
                         (noise->pause_frames ? noise->glance_deg : 0);
    if (is_aiming)
        facing = facing_along(vec3_sub(aim_cm, now->eye_cm));
    bool is_lifting = false;
    SwingRoom room = SWING_FREE;
    if (target->held && target->held->id == expert->caught_body) {
        facing.pitch_deg = CLOSE_CARRY_PITCH_DEG;
    } else if (target->held) {
        is_lifting = carrying_lift_to_turn(&now->nav, target->held, false, &facing);
        room = carrying_limit_swing(&now->nav, target->held, steering.move, is_aiming, &facing);
    }
    look(expert, now, facing, action);

    if (!steering.is_precise && !is_aiming && vec3_length(ahead_cm) > LOOK_AHEAD_MIN_CM) {
        Basis heading_error = basis_from_view(0, noise->wander_deg);
        double share =
            room ? DRAG_SHARE : throttle_for(now, basis_to_world(&heading_error, ahead_cm));
        steering.move = vec3_scale(basis_to_world(&heading_error, steering.move), share);
        // Turning on the spot is no lack of progress.
        if (share < 1 && room == SWING_FREE)
            expert->follower.navigator.stalled_frames = 0;
    }
    if (room == SWING_CATCHING && !steering.is_precise)
        steering.move = vec3_limit(steering.move, CATCHING_THROTTLE);
    if (is_lifting && !steering.is_precise) {
        steering.move = (Vec3){0};
        expert->follower.navigator.stalled_frames = 0;
    }
    pawn_control_move(now->state, steering.move, action);
    action->jump = steering.jump && now->state->grounded;
    if (has_arrived)
        close_in(expert, now, action);
}

// Acting within reach

static void use(const Expert *expert, const Situation *now, Vec3 aim_cm, BotInput *input)
{
    const Actor *actor = now->target.actor;
    double off_deg = look_at(expert, now, aim_cm, &input->action);
    double radius_deg =
        atan2_deg(bounds_half_size(actor->bounds).z, vec3_distance(now->eye_cm, aim_cm));
    // A ray passes through a trigger, or through the hole in a ring.
    if (off_deg < PRESS_TOLERANCE_DEG &&
        (objective_target_first_in_view(&now->target, &now->nav.pawn) == actor->id ||
         off_deg < lesser(radius_deg / 4, 1)))
        press(expert, now, input);
}

static void shoot(Expert *expert, const Situation *now, Vec3 aim_cm, SimtraceAction *action)
{
    const Actor *actor = now->target.actor;
    Vec3 target_cm_s = velocity_cm_s(now->seat, actor);
    // Scripts move the target before a frame's shot, and the pawn moves after it.
    int32_t lead_frames = now->state->frame - seat_received_frame(now->seat) + 1;
    Vec3 line_cm = vec3_sub(vec3_along(aim_cm, target_cm_s, lead_frames * FRAME_S), now->eye_cm);
    Vec3 ahead = vec3_unit(vec3_flat(line_cm));
    line_cm = raised(vec3_along(line_cm, (Vec3){-ahead.y, ahead.x, 0}, expert->aim_error_cm.y),
                     expert->aim_error_cm.z);
    Vec3 drift_cm_s = vec3_sub(target_cm_s, now->nav.pawn.velocity_cm_s);
    double off_deg = look(expert, now, facing_along(line_cm), action);
    pawn_control_track(facing_along(line_cm),
                       facing_along(vec3_along(line_cm, drift_cm_s, FRAME_S)), action);

    Vec3 half_cm = bounds_half_size(actor->bounds), across = vec3_abs(ahead);
    double radius_cm = lesser(half_cm.z, half_cm.x * across.y + half_cm.y * across.x);
    action->fire = off_deg < atan2_deg(SHOT_TOLERANCE_FRACTION * radius_cm, vec3_length(line_cm)) &&
                   now->state->frame + 1 - expert->trigger_frame >= SHOT_INTERVAL_FRAMES;
    if (action->fire)
        expert->aim_error_cm = action_noise_aim_error_cm(now->action_noise);
}

static void place(const Expert *expert, const Situation *now, Vec3 aim_cm, BotInput *input)
{
    const ObjectiveTarget *target = &now->target;
    Facing facing = facing_along(vec3_sub(aim_cm, now->eye_cm));
    double off_deg = fabs(wrap_180_deg(facing.yaw_deg - now->state->yaw_deg));
    carrying_lift_to_turn(&now->nav, target->held, true, &facing);
    look(expert, now, facing, &input->action);
    Vec3 offset_cm = offset_to_stand(now);
    bool stands_well =
        vec3_length(offset_cm) < RELEASE_TOLERANCE_CM || !can_step(expert, now, offset_cm);
    if (!stands_well && off_deg < CARRYING_LOW_TURN_MAX_DEG)
        move_toward(expert, now, offset_cm, &input->action);

    int laxity = 1 + (now->state->frame - expert->reach_frame) / RELEASE_PATIENCE_FRAMES;
    Vec3 spot_cm = objective_target_point(target, now->position_cm);
    Vec3 body_cm = bounds_centre(target->held->bounds);
    double speed_cm_s = vec3_length(velocity_cm_s(now->seat, target->held)) +
                        vec3_length(now->nav.pawn.velocity_cm_s);
    if ((stands_well || laxity > 2) && speed_cm_s < laxity * RELEASE_SPEED_MAX_CM_S &&
        horizontal_distance(body_cm, spot_cm) < laxity * laxity * RELEASE_TOLERANCE_CM)
        press(expert, now, input);
}

// Choosing the target

static void aim_at_actor(ObjectiveTarget *target, TargetKind kind, const Actor *actor)
{
    target->kind = actor ? kind : TARGET_NONE;
    target->actor = actor;
    if (actor)
        target->bounds = actor->bounds;
}

static void aim_at_place(ObjectiveTarget *target, TargetKind kind, const SimtraceSeat *seat,
                         const SimtraceObjective *objective)
{
    Vec3 point_cm = vec3_from_public(objective->place_cm);
    target->kind = kind;
    target->bounds = (Bounds){point_cm, point_cm};
    if (objective->place_actor != ACTOR_NONE)
        aim_at_actor(target, kind, live_actor(seat, objective->place_actor));
}

static void choose_carrying_target(Expert *expert, Situation *now,
                                   const SimtraceObjective *objective)
{
    ObjectiveTarget *target = &now->target;
    const Actor *body = live_actor(now->seat, objective->actor);
    aim_at_place(target, TARGET_PLACE, now->seat, objective);
    bool is_placed = body && !target->held && objective_target_has_body(target, body);
    if (!is_placed)
        expert->placed_frame = now->state->frame;
    if (!target->held)
        expert->is_replacing = is_placed;
    if (!body || target->kind == TARGET_NONE ||
        (is_placed && now->state->frame - expert->placed_frame < SETTLE_FRAMES) ||
        (target->held && target->held != body))
        target->kind = TARGET_NONE;
    else if (!target->held)
        aim_at_actor(target, TARGET_PRESS, body);
    else
        objective_target_find_obstacles(target);
}

static void choose_target(Expert *expert, Situation *now, const SimtraceObjective *objective)
{
    ObjectiveTarget *target = &now->target;
    const Scene *scene = now->nav.scene;
    *target = (ObjectiveTarget){.scene = scene,
                                .within_cm = objective->within_cm,
                                .held = live_actor(now->seat, simtrace_seat_held_actor(now->seat))};
    switch (objective->kind) {
    case SIMTRACE_OBJECTIVE_NONE:
        if (objective->serial == 0 && vec3_length(scene->goal_size_cm) > 0) {
            target->kind = TARGET_STAND;
            target->bounds = bounds_around(scene->goal_cm, vec3_scale(scene->goal_size_cm, 0.5));
        }
        break;
    case SIMTRACE_OBJECTIVE_GO_TO:
        aim_at_place(target, TARGET_STAND, now->seat, objective);
        break;
    case SIMTRACE_OBJECTIVE_USE:
        aim_at_actor(target, TARGET_PRESS, live_actor(now->seat, objective->actor));
        break;
    case SIMTRACE_OBJECTIVE_SHOOT:
        aim_at_actor(target, TARGET_SHOOT, live_actor(now->seat, objective->actor));
        break;
    case SIMTRACE_OBJECTIVE_CARRY:
        choose_carrying_target(expert, now, objective);
        break;
    }
}

// A point that a script moves a little at a time keeps its route.
static void notice_new_target(Expert *expert, const Situation *now)
{
    const ObjectiveTarget *target = &now->target;
    ActorId actor = target->actor ? target->actor->id : ACTOR_NONE;
    Vec3 place_cm = bounds_centre(target->bounds);
    if (target->kind != expert->kind || actor != expert->actor ||
        (!target->actor && vec3_distance(place_cm, expert->place_cm) > CAPSULE_RADIUS_CM)) {
        route_follower_reset(&expert->follower);
        expert->reach_frame = now->state->frame;
    }
    expert->kind = target->kind;
    expert->actor = actor;
    expert->place_cm = place_cm;
}

// Returns whether the previous move was made.
static bool compare_with_played(Expert *expert, const SimtraceSeat *seat, int32_t frame)
{
    if (!expert->has_decided || frame != expert->frame + expert->frames_per_action)
        return false;
    const SimtraceAction *wanted = &expert->input.action;
    Action played = seat_played_action(seat, expert->frame + 1);
    if ((expert->input.buttons & played.declared) || (wanted->fire && played.fire))
        expert->trigger_frame = expert->frame + 1;
    return fabsf(played.move_forward - wanted->move_forward) < OBEYED_MOVE_ERROR &&
           fabsf(played.move_right - wanted->move_right) < OBEYED_MOVE_ERROR &&
           played.jump == wanted->jump;
}

static BotInput pursue(Expert *expert, const Situation *now)
{
    BotInput input = {0};
    const ObjectiveTarget *target = &now->target;
    Vec3 aim_cm;
    if (target->kind == TARGET_PLACE &&
        carrying_is_caught(target->scene, seat_received_pawn(now->seat), target->held)) {
        press(expert, now, &input); // to drop it, and pick it up again
        if (input.buttons)
            start_retreat(expert, now);
        if (now->was_obeyed && (target->held->flags & ACTOR_LIGHTWEIGHT))
            expert->caught_body = target->held->id;
        return input;
    }
    if (target->kind == TARGET_PLACE && expert->is_replacing) {
        expert->is_replacing = false;
        start_retreat(expert, now);
    }
    if (!now->was_obeyed)
        expert->retreat_end_frame = now->state->frame;
    if (now->state->frame < expert->retreat_end_frame) {
        pawn_control_move(now->state, expert->retreat_move, &input.action);
        return input;
    }
    bool is_in_link = !now->state->grounded && now->was_obeyed;
    if (is_in_link || !objective_target_is_in_reach(target, now->position_cm, 0, &aim_cm)) {
        expert->reach_frame = now->state->frame;
        approach(expert, now, &input.action);
    } else if (target->kind == TARGET_PRESS) {
        use(expert, now, aim_cm, &input);
    } else if (target->kind == TARGET_SHOOT) {
        shoot(expert, now, aim_cm, &input.action);
    } else {
        place(expert, now, aim_cm, &input);
    }
    return input;
}

BotInput expert_decide(Expert *expert, const SimtraceSeat *seat, const SimtraceState *state,
                       ActionNoise *action_noise)
{
    if (expert->has_decided && state->frame == expert->frame)
        return expert->input;
    SimtraceObjective objective;
    simtrace_seat_objective(seat, &objective);
    Situation now = {.seat = seat,
                     .state = state,
                     .nav = seat_nav_state(seat, state),
                     .position_cm = vec3_from_public(state->position_cm),
                     .eye_cm = vec3_from_public(state->eye_cm),
                     .button = objective.kind && objective.button >= 0 ? 1U << objective.button : 0,
                     .was_obeyed = compare_with_played(expert, seat, state->frame),
                     .action_noise = action_noise};
    seat_update_movers(seat, &expert->follower.navigator.movers);
    choose_target(expert, &now, &objective);
    notice_new_target(expert, &now);

    BotInput input = {0};
    if (now.target.kind != TARGET_NONE) {
        input = pursue(expert, &now);
    } else {
        look_level(expert, &now, &input.action);
        if (objective.kind == SIMTRACE_OBJECTIVE_CARRY && now.target.held &&
            now.target.held->id != objective.actor)
            press(expert, &now, &input);
    }
    expert->has_decided = true;
    expert->frame = state->frame;
    return expert->input = input;
}
