#include "client/play/pilot.h"

#include "client/lib/client.h"
#include "common/base/clock.h"
#include "common/sim/movement.h"

// A correction has all but faded after three times this.
#define FADE_NS (80 * NS_PER_MS)
// Gliding further than this would pass through walls.
#define GLIDE_MAX_CM 300.0
#define STALE_NS (250 * NS_PER_MS)

// Returns ACTOR_NONE unless the world is shared.
static ActorId own_body(const SimtraceSeat *seat)
{
    SimtracePawn own;
    return simtrace_own_pawn(seat, &own) ? own.body_actor : ACTOR_NONE;
}

static void follow_others(Pilot *pilot, int64_t elapsed_ns)
{
    const SimtraceSeat *seat = pilot->seat;
    Trail *trail = &pilot->trail;
    pilot->controls.shown_frame = seat->seen_world_frame;
    if (own_body(seat) == ACTOR_NONE)
        return;
    trail_add(trail, seat->seen_world_frame, (Camera){0}, &seat->scene);
    pilot->past = trail_advance(trail, (double)elapsed_ns / NS_PER_S).scene;
    pilot->controls.shown_frame =
        MAX((int32_t)floor(trail->shown_frame + 0.5), trail->points[0].frame);
}

void pilot_start(Pilot *pilot, SimtraceSeat *seat)
{
    controls_forget(&pilot->controls);
    pilot_free(pilot);
    *pilot = (Pilot){seat, pilot->controls, .previous = seat->pawn, .latest = seat->pawn};
    follow_others(pilot, 0);
}

void pilot_free(Pilot *pilot)
{
    trail_free(&pilot->trail);
}

static void fade_error(Pilot *pilot, int64_t now_ns)
{
    double kept = (double)FADE_NS / (double)(FADE_NS + now_ns - pilot->updated_ns);
    Camera *error = &pilot->error;
    *error = (Camera){vec3_scale(error->position_cm, kept), error->pitch_deg * kept,
                      error->yaw_deg * kept};
    array_for_each (drift, &pilot->seat->drifts.list)
        drift->error_cm = vec3_length(drift->error_cm) > GLIDE_MAX_CM
                              ? (Vec3){0, 0, 0}
                              : vec3_scale(drift->error_cm, kept);
    pilot->updated_ns = now_ns;
}

// If the server has changed where the actions so far lead, the eye stays put and glides there.
static void reconcile(Pilot *pilot)
{
    PawnState now = client_seat_predict(pilot->seat)->pawn;
    Vec3 shift_cm = vec3_sub(now.position_cm, pilot->latest.position_cm);
    Camera *error = &pilot->error;
    error->position_cm = vec3_sub(error->position_cm, shift_cm);
    error->pitch_deg -= wrap_180_deg(now.pitch_deg - pilot->latest.pitch_deg);
    error->yaw_deg -= wrap_180_deg(now.yaw_deg - pilot->latest.yaw_deg);
    if (vec3_length(error->position_cm) > GLIDE_MAX_CM)
        *error = (Camera){0};
    pilot->previous.position_cm = vec3_add(pilot->previous.position_cm, shift_cm);
    pilot->latest = now;
}

// In a long outage the seat runs out of room for actions. What the person does from then on would
// be played all at once when the link is back, and recorded as if they had done it then.
static void forget_if_cut_off(Pilot *pilot)
{
    const SimtraceSeat *seat = pilot->seat;
    if (seat->next_action_frame > seat->state.frame + ACTION_WINDOW &&
        pilot->updated_ns - pilot->acted_ns > STALE_NS)
        controls_forget(&pilot->controls);
}

void pilot_update(Pilot *pilot)
{
    int64_t now_ns = client_now_ns(pilot->seat->client);
    follow_others(pilot, pilot->is_playing ? now_ns - pilot->updated_ns : 0);
    fade_error(pilot, now_ns);
    reconcile(pilot);
    forget_if_cut_off(pilot);
    for (int due = simtrace_seat_actions_due(pilot->seat); due > 0; due--) {
        int32_t click_frame = pilot->controls.click_frames[0];
        // After a stall several are due, and only the last is sure to arrive in time.
        SimtraceAction action =
            due > 1 ? controls_held(&pilot->controls) : controls_take(&pilot->controls);
        client_seat_act(pilot->seat, &action,
                        action.fire && pilot->past ? click_frame : pilot->controls.shown_frame,
                        &(Error){0});
        pilot->previous = pilot->latest;
        pilot->latest = client_seat_predict(pilot->seat)->pawn;
        pilot->is_playing = true;
        pilot->acted_ns = pilot->updated_ns;
    }
}

Camera pilot_camera(const Pilot *pilot)
{
    const SimtraceSeat *seat = pilot->seat;
    double phase = pacer_phase(&seat->pacer, seat->next_action_frame - 1, pilot->updated_ns);
    Vec3 step_cm = vec3_sub(pilot->latest.position_cm, pilot->previous.position_cm);
    Turn turn = controls_pending_turn(&pilot->controls);

    PawnState shown = pilot->latest;
    shown.position_cm = vec3_along(pilot->previous.position_cm, step_cm, phase);
    shown.position_cm = vec3_add(shown.position_cm, pilot->error.position_cm);
    movement_turn(&shown, turn.right_deg + pilot->error.yaw_deg,
                  turn.down_deg - pilot->error.pitch_deg);
    return pawn_camera(&shown);
}

static void show_bodies(const Pilot *pilot, Scene *shown)
{
    ActorId own = own_body(pilot->seat);
    for (size_t i = 0; i < shown->actors.count; i++) {
        Actor *actor = &shown->actors.items[i];
        const Actor *earlier = i < pilot->past->actors.count ? &pilot->past->actors.items[i] : NULL;
        bool was_body = earlier && (earlier->flags & ACTOR_PAWN);
        if (was_body && (ActorId)i != own)
            *actor = *earlier;
        else if (was_body || (actor->flags & ACTOR_PAWN))
            actor->flags &= ~(uint32_t)(ACTOR_VISIBLE | ACTOR_CASTS_SHADOW);
    }
}

const Scene *pilot_scene(const Pilot *pilot)
{
    SimtraceSeat *seat = pilot->seat;
    if (seat->drifts.list.count == 0 && !pilot->past)
        return &seat->scene;
    Scene *shown = &seat->shown_scene;
    scene_copy_look(shown, &seat->scene);

    int32_t latest_frame = seat->next_action_frame - 1;
    double phase = pacer_phase(&seat->pacer, latest_frame, pilot->updated_ns);
    double frames_ahead = greater(latest_frame - seat->state.frame - 1 + phase, 0);
    array_for_each (drift, &seat->drifts.list) {
        if ((size_t)drift->actor >= shown->actors.count)
            continue;
        Pose pose = drift_pose(drift, frames_ahead);
        pose.location_cm = vec3_add(pose.location_cm, drift->error_cm);
        actor_set_pose(&shown->actors.items[drift->actor], pose);
    }
    if (pilot->past)
        show_bodies(pilot, shown);
    return shown;
}
