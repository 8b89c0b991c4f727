#include "client/bot/gunner.h"

#define TRIES 3
#define GLANCE_FRAMES 5 // between two looks for a target
#define SIGHT_CM 1500.0
#define SIGHT_COSINE 0.7 // of half the field of view
#define AIM_FRAMES_MAX 60
#define AIM_SHARE 0.4 // of the way from a target's middle to its edge, that is near enough
#define DEG_PER_RADIAN 57.29577951308232

void gunner_free(Gunner *gunner)
{
    array_free(&gunner->quarries);
}

static void list_new_targets(Gunner *gunner, const SimtraceSeat *seat)
{
    for (SimtraceActor actor; simtrace_actor(seat, gunner->actors_known, &actor);
         gunner->actors_known++)
        if (actor.is_target)
            array_push(&gunner->quarries, (Quarry){gunner->actors_known, TRIES});
}

static bool is_in_line(const SimtraceSeat *seat, const SimtraceState *state, int32_t index,
                       const SimtraceActor *actor)
{
    Vec3 middle_cm = bounds_centre(actor_bounds(actor));
    return actor->is_target && simtrace_raycast(seat, SIMTRACE_RAY_SHOT, state->eye_cm,
                                                public_vec3(middle_cm), NULL) == index;
}

static void choose_quarry(Gunner *gunner, const SimtraceSeat *seat, const SimtraceState *state,
                          Whim *whim)
{
    Vec3 forward = basis_from_view(state->pitch_deg, state->yaw_deg).forward;
    double nearest_cm = SIGHT_CM;
    array_for_each (quarry, &gunner->quarries) {
        SimtraceActor actor;
        if (quarry->tries_left == 0 || !simtrace_actor(seat, quarry->actor, &actor))
            continue;
        Vec3 offset_cm = vec3_sub(bounds_centre(actor_bounds(&actor)), own_vec3(state->eye_cm));
        double distance_cm = vec3_length(offset_cm);
        if (distance_cm < nearest_cm && vec3_dot(offset_cm, forward) > SIGHT_COSINE * distance_cm &&
            is_in_line(seat, state, quarry->actor, &actor)) {
            nearest_cm = distance_cm;
            gunner->quarry = (size_t)(quarry - gunner->quarries.items);
            gunner->is_aiming = true;
        }
    }
    if (gunner->is_aiming) {
        gunner->aim_frame = state->frame;
        gunner->error_cm = whim_aim_error_cm(whim);
    }
}

// From the eye to the mark, for a shot that is fired `delay` frames after the next.
static Vec3 line_of_fire(const Gunner *gunner, const SimtraceSeat *seat, const SimtraceState *state,
                         const SimtraceActor *actor, int delay)
{
    const double frame_s = 1.0 / SIMTRACE_FRAMES_PER_SECOND;
    // Scripts move the target before a frame's shot, and the pawn moves after it.
    int32_t lead_frames = state->frame - simtrace_seat_state(seat)->frame + 1 + delay;
    Vec3 mark_cm = vec3_along(bounds_centre(actor_bounds(actor)), own_vec3(actor->velocity_cm_s),
                              lead_frames * frame_s);
    Vec3 eye_cm =
        vec3_along(own_vec3(state->eye_cm), own_vec3(state->velocity_cm_s), delay * frame_s);
    Vec3 line_cm = vec3_sub(mark_cm, eye_cm), way = vec3_unit(vec3_flat(line_cm));
    return raised(vec3_along(line_cm, (Vec3){-way.y, way.x, 0}, gunner->error_cm.y),
                  gunner->error_cm.z);
}

// Returns whether the view is on the mark now.
static bool track(const Gunner *gunner, const SimtraceSeat *seat, const SimtraceState *state,
                  const SimtraceActor *actor, SimtraceAction *action)
{
    Vec3 line_cm = line_of_fire(gunner, seat, state, actor, 0);
    Facing now = facing_along(line_cm),
           next = facing_along(line_of_fire(gunner, seat, state, actor, 1));
    double off_deg = body_look(state, now, action);
    body_follow(now, next, action);

    Vec3 half_cm = bounds_half_size(actor_bounds(actor)),
         way = vec3_abs(vec3_unit(vec3_flat(line_cm)));
    double radius_cm = lesser(half_cm.z, half_cm.x * way.y + half_cm.y * way.x);
    return off_deg * vec3_length(line_cm) < AIM_SHARE * radius_cm * DEG_PER_RADIAN;
}

bool gunner_aim(Gunner *gunner, const SimtraceSeat *seat, const SimtraceState *state, Whim *whim,
                SimtraceAction *action)
{
    const SimtraceState *newest = simtrace_seat_state(seat);
    if (gunner->awaits_result && newest->frame >= gunner->shot_frame) {
        Quarry *quarry = &gunner->quarries.items[gunner->quarry];
        if (newest->last_shot_actor == quarry->actor)
            quarry->tries_left = 0;
        gunner->awaits_result = false;
    }
    if (!gunner->is_aiming && !gunner->awaits_result && state->frame % GLANCE_FRAMES == 0) {
        list_new_targets(gunner, seat);
        choose_quarry(gunner, seat, state, whim);
    }
    if (!gunner->is_aiming)
        return false;

    Quarry *quarry = &gunner->quarries.items[gunner->quarry];
    SimtraceActor actor;
    gunner->is_aiming = simtrace_actor(seat, quarry->actor, &actor) &&
                        is_in_line(seat, state, quarry->actor, &actor);
    if (!gunner->is_aiming)
        return false;
    action->fire = gunner->awaits_result = track(gunner, seat, state, &actor, action);
    gunner->shot_frame = state->frame + 1;
    if (action->fire || state->frame - gunner->aim_frame > AIM_FRAMES_MAX) {
        quarry->tries_left--;
        gunner->is_aiming = false;
    }
    return true;
}
