#include "client/bot/aim_targets.h"

#define TRIES 3
#define SCAN_INTERVAL_FRAMES 5 // between two searches for a target
#define SIGHT_CM 1500.0
#define SIGHT_COSINE 0.7 // of half the field of view
#define AIM_FRAMES_MAX 60
#define AIM_TOLERANCE_FRACTION 0.4 // of the target's radius
#define DEG_PER_RADIAN 57.29577951308232

void aim_targets_free(AimTargets *aim)
{
    array_free(&aim->targets);
}

static void update_targets(AimTargets *aim, const SimtraceSeat *seat)
{
    size_t kept = 0;
    array_for_each (target, &aim->targets)
        if (simtrace_next_actor(seat, target->actor - 1) == target->actor)
            aim->targets.items[kept++] = *target;
    aim->targets.count = kept;

    SimtraceActor actor;
    for (int32_t id;
         simtrace_actor(seat, id = simtrace_next_actor(seat, aim->first_unseen_actor - 1), &actor);
         aim->first_unseen_actor = id + 1)
        if (actor.is_target) // which may have been hit before the bot took over
            array_push(&aim->targets,
                       (Target){id, simtrace_seat_state(seat)->last_shot_actor == id ? 0 : TRIES});
}

static bool has_line_of_sight(const SimtraceSeat *seat, const SimtraceState *state, int32_t index,
                              const SimtraceActor *actor)
{
    Vec3 middle_cm = bounds_centre(actor_bounds(actor));
    return actor->is_target && simtrace_raycast(seat, SIMTRACE_RAY_SHOT, state->eye_cm,
                                                vec3_to_public(middle_cm), NULL) == index;
}

static void choose_target(AimTargets *aim, const SimtraceSeat *seat, const SimtraceState *state,
                          ActionNoise *action_noise)
{
    Vec3 forward = basis_from_view(state->pitch_deg, state->yaw_deg).forward;
    double nearest_cm = SIGHT_CM;
    array_for_each (target, &aim->targets) {
        SimtraceActor actor;
        if (target->tries_left == 0 || !simtrace_actor(seat, target->actor, &actor))
            continue;
        Vec3 offset_cm =
            vec3_sub(bounds_centre(actor_bounds(&actor)), vec3_from_public(state->eye_cm));
        double distance_cm = vec3_length(offset_cm);
        if (distance_cm < nearest_cm && vec3_dot(offset_cm, forward) > SIGHT_COSINE * distance_cm &&
            has_line_of_sight(seat, state, target->actor, &actor)) {
            nearest_cm = distance_cm;
            aim->target = (size_t)(target - aim->targets.items);
            aim->is_aiming = true;
        }
    }
    if (aim->is_aiming) {
        aim->aim_frame = state->frame;
        aim->error_cm = action_noise_aim_error_cm(action_noise);
    }
}

// From the eye to the aim point, for a shot that is fired `delay` frames after the next.
static Vec3 line_of_fire(const AimTargets *aim, const SimtraceSeat *seat,
                         const SimtraceState *state, const SimtraceActor *actor, int delay)
{
    const double frame_s = 1.0 / SIMTRACE_FRAMES_PER_SECOND;
    // Scripts move the target before a frame's shot, and the pawn moves after it.
    int32_t lead_frames = state->frame - simtrace_seat_state(seat)->frame + 1 + delay;
    Vec3 aim_point_cm = vec3_along(bounds_centre(actor_bounds(actor)),
                                   vec3_from_public(actor->velocity_cm_s), lead_frames * frame_s);
    Vec3 eye_cm = vec3_along(vec3_from_public(state->eye_cm),
                             vec3_from_public(state->velocity_cm_s), delay * frame_s);
    Vec3 line_cm = vec3_sub(aim_point_cm, eye_cm), direction = vec3_unit(vec3_flat(line_cm));
    return raised(vec3_along(line_cm, (Vec3){-direction.y, direction.x, 0}, aim->error_cm.y),
                  aim->error_cm.z);
}

// Returns whether the view is on the aim point now.
static bool track(const AimTargets *aim, const SimtraceSeat *seat, const SimtraceState *state,
                  const SimtraceActor *actor, SimtraceAction *action)
{
    Vec3 line_cm = line_of_fire(aim, seat, state, actor, 0);
    Facing now = facing_along(line_cm),
           next = facing_along(line_of_fire(aim, seat, state, actor, 1));
    double off_deg = pawn_control_look(state, now, action);
    pawn_control_track(now, next, action);

    Vec3 half_cm = bounds_half_size(actor_bounds(actor)),
         direction = vec3_abs(vec3_unit(vec3_flat(line_cm)));
    double radius_cm = lesser(half_cm.z, half_cm.x * direction.y + half_cm.y * direction.x);
    return off_deg * vec3_length(line_cm) < AIM_TOLERANCE_FRACTION * radius_cm * DEG_PER_RADIAN;
}

bool aim_at_targets(AimTargets *aim, const SimtraceSeat *seat, const SimtraceState *state,
                    ActionNoise *action_noise, SimtraceAction *action)
{
    const SimtraceState *newest = simtrace_seat_state(seat);
    if (aim->awaits_result && newest->frame >= aim->shot_frame) {
        Target *target = &aim->targets.items[aim->target];
        if (newest->last_shot_actor == target->actor)
            target->tries_left = 0;
        aim->awaits_result = false;
    }
    if (!aim->is_aiming && !aim->awaits_result && state->frame % SCAN_INTERVAL_FRAMES == 0) {
        update_targets(aim, seat);
        choose_target(aim, seat, state, action_noise);
    }
    if (!aim->is_aiming)
        return false;

    Target *target = &aim->targets.items[aim->target];
    SimtraceActor actor;
    aim->is_aiming = simtrace_actor(seat, target->actor, &actor) &&
                     has_line_of_sight(seat, state, target->actor, &actor);
    if (!aim->is_aiming)
        return false;
    action->fire = aim->awaits_result = track(aim, seat, state, &actor, action);
    aim->shot_frame = state->frame + 1;
    if (action->fire || state->frame - aim->aim_frame > AIM_FRAMES_MAX) {
        target->tries_left--;
        aim->is_aiming = false;
    }
    return true;
}
