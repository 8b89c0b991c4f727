#include "client/play/local_player.h"

#include "client/lib/client.h"
#include "common/base/clock.h"
#include "common/scene/shot_shapes.h"
#include "common/sim/movement.h"

// A correction has all but faded after three times this.
#define FADE_NS (80 * NS_PER_MS)
// Smoothing a larger correction would pass through walls.
#define SMOOTHING_MAX_CM 300.0
#define FOLLOWS_PAWN (ACTOR_PAWN | ACTOR_SHOT_FLASH)
#define STALE_NS (250 * NS_PER_MS)

// Returns ACTOR_NONE unless the world is shared.
static ActorId own_body(const SimtraceSeat *seat)
{
    SimtracePawn own;
    return simtrace_own_pawn(seat, &own) ? own.body_actor : ACTOR_NONE;
}

// Returns NULL until there is a snapshot.
static const PawnSnapshot *own_pawn(const SimtraceSeat *seat)
{
    array_for_each (pawn, &seat->latest_snapshot.pawns)
        if (pawn->id == seat->joined.pawn)
            return pawn;
    return NULL;
}

static void interpolate_others(LocalPlayer *local_player, int64_t elapsed_ns)
{
    const SimtraceSeat *seat = local_player->seat;
    SnapshotBuffer *snapshots = &local_player->snapshots;
    local_player->controls.shown_frame = seat->seen_world_frame;
    if (own_body(seat) == ACTOR_NONE)
        return;
    snapshot_buffer_add(snapshots, seat->seen_world_frame, (Camera){0}, &seat->scene);
    local_player->past = snapshot_buffer_advance(snapshots, (double)elapsed_ns / NS_PER_S).scene;
    local_player->controls.shown_frame =
        MAX((int32_t)floor(snapshots->shown_frame + 0.5), snapshots->entries[0].frame);
}

void local_player_start(LocalPlayer *local_player, SimtraceSeat *seat)
{
    controls_clear_pending(&local_player->controls);
    local_player_free(local_player);
    *local_player =
        (LocalPlayer){seat, local_player->controls, .previous = seat->pawn, .latest = seat->pawn};
    interpolate_others(local_player, 0);
}

void local_player_free(LocalPlayer *local_player)
{
    snapshot_buffer_free(&local_player->snapshots);
}

static void fade_error(LocalPlayer *local_player, int64_t now_ns)
{
    double kept = (double)FADE_NS / (double)(FADE_NS + now_ns - local_player->updated_ns);
    Camera *error = &local_player->error;
    *error = (Camera){vec3_scale(error->position_cm, kept), error->pitch_deg * kept,
                      error->yaw_deg * kept};
    array_for_each (extrapolation, &local_player->seat->extrapolator.list)
        extrapolation->error_cm = vec3_length(extrapolation->error_cm) > SMOOTHING_MAX_CM
                                      ? (Vec3){0, 0, 0}
                                      : vec3_scale(extrapolation->error_cm, kept);
    local_player->updated_ns = now_ns;
}

// After a server correction, the camera keeps its position and the error decays.
static void reconcile(LocalPlayer *local_player)
{
    PawnState now = client_seat_predict(local_player->seat)->pawn;
    Vec3 shift_cm = vec3_sub(now.position_cm, local_player->latest.position_cm);
    Camera *error = &local_player->error;
    error->position_cm = vec3_sub(error->position_cm, shift_cm);
    error->pitch_deg -= wrap_180_deg(now.pitch_deg - local_player->latest.pitch_deg);
    error->yaw_deg -= wrap_180_deg(now.yaw_deg - local_player->latest.yaw_deg);
    if (vec3_length(error->position_cm) > SMOOTHING_MAX_CM)
        *error = (Camera){0};
    local_player->previous.position_cm = vec3_add(local_player->previous.position_cm, shift_cm);
    local_player->latest = now;
}

// In a long outage the seat runs out of room for actions. What the person does from then on would
// be played all at once when the link is back, and recorded as if they had done it then.
static void drop_stale_input(LocalPlayer *local_player)
{
    const SimtraceSeat *seat = local_player->seat;
    if (seat->next_action_frame > seat->state.frame + ACTION_WINDOW &&
        local_player->updated_ns - local_player->acted_ns > STALE_NS)
        controls_clear_pending(&local_player->controls);
}

void local_player_update(LocalPlayer *local_player)
{
    int64_t now_ns = client_now_ns(local_player->seat->client);
    interpolate_others(local_player,
                       local_player->is_playing ? now_ns - local_player->updated_ns : 0);
    fade_error(local_player, now_ns);
    reconcile(local_player);
    drop_stale_input(local_player);
    for (int due = simtrace_seat_actions_due(local_player->seat); due > 0; due--) {
        int32_t click_frame = local_player->controls.click_frames[0];
        // After a stall several are due, and only the last is sure to arrive in time.
        SimtraceAction action = due > 1 ? controls_held(&local_player->controls)
                                        : controls_next_action(&local_player->controls);
        uint32_t buttons = due > 1 ? controls_held_buttons(&local_player->controls)
                                   : controls_next_buttons(&local_player->controls);
        client_seat_act(local_player->seat, &action, buttons,
                        action.fire && local_player->past ? click_frame
                                                          : local_player->controls.shown_frame,
                        &(Error){0});
        local_player->previous = local_player->latest;
        local_player->latest = client_seat_predict(local_player->seat)->pawn;
        local_player->is_playing = true;
        local_player->acted_ns = local_player->updated_ns;
    }
}

Camera local_player_camera(const LocalPlayer *local_player)
{
    const SimtraceSeat *seat = local_player->seat;
    double phase = pacer_phase(&seat->pacer, seat->next_action_frame - 1, local_player->updated_ns);
    Vec3 step_cm = vec3_sub(local_player->latest.position_cm, local_player->previous.position_cm);
    LookDelta turn = controls_pending_turn(&local_player->controls);

    PawnState shown = local_player->latest;
    shown.position_cm = vec3_along(local_player->previous.position_cm, step_cm, phase);
    shown.position_cm = vec3_add(shown.position_cm, local_player->error.position_cm);
    movement_turn(&shown, turn.right_deg + local_player->error.yaw_deg,
                  turn.down_deg - local_player->error.pitch_deg);
    return pawn_camera(&shown);
}

static void show_bodies(const LocalPlayer *local_player, Scene *shown)
{
    ActorId own = own_body(local_player->seat);
    const PawnSnapshot *pawn = own_pawn(local_player->seat);
    array_for_each (actor, &shown->actors) {
        if (pawn && pawn->has_flash && actor->id == pawn->flash)
            continue;
        const Actor *earlier = scene_actor(local_player->past, actor->id);
        bool was_body = earlier && (earlier->flags & FOLLOWS_PAWN);
        if (was_body && actor->id != own)
            *actor = *earlier;
        else if (was_body || (actor->flags & FOLLOWS_PAWN))
            actor->flags &= ~(uint32_t)(ACTOR_VISIBLE | ACTOR_CASTS_SHADOW);
    }
}

const Scene *local_player_scene(const LocalPlayer *local_player)
{
    SimtraceSeat *seat = local_player->seat;
    const PawnSnapshot *own = own_pawn(seat);
    bool is_flashing = own && own->flash_distance_cm > 0;
    if (seat->extrapolator.list.count == 0 && !is_flashing && !local_player->past &&
        !scene_has_animation(&seat->scene))
        return &seat->scene;
    Scene *shown = &seat->shown_scene;
    scene_copy_for_drawing(shown, &seat->scene);

    int32_t latest_frame = seat->next_action_frame - 1;
    double phase = pacer_phase(&seat->pacer, latest_frame, local_player->updated_ns);
    double frames_ahead = greater(latest_frame - seat->state.frame - 1 + phase, 0);
    shown->clock_frames += frames_ahead;
    array_for_each (extrapolation, &seat->extrapolator.list) {
        Actor *actor = scene_actor(shown, extrapolation->actor);
        if (!actor)
            continue;
        Pose pose = extrapolation_pose(extrapolation, frames_ahead);
        pose.location_cm = vec3_add(pose.location_cm, extrapolation->error_cm);
        actor_set_pose(actor, pose);
    }
    if (local_player->past)
        show_bodies(local_player, shown);
    // The predicted view is ahead of the snapshot, and a running pawn would overtake its flash.
    Actor *flash = is_flashing ? scene_actor(shown, own->flash) : NULL;
    if (flash)
        actor_set_pose(flash,
                       flash_pose(local_player_camera(local_player), own->flash_distance_cm));
    return shown;
}
