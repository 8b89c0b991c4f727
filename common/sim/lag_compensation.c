#include "common/sim/lag_compensation.h"

#include "common/model/posture.h"
#include "common/scene/mesh.h"
#include "common/sim/capsule.h"
#include "common/sim/grab.h"
#include "common/sim/pawn_collision.h"

ActorId lag_compensation_spawn_body(World *world, const Pawn *pawn)
{
    Actor body = pawn_body_actor(pawn->id, &pawn->state);
    return world_spawn_actor(world, &body);
}

static void set_flags(World *world, const Pawn *pawn, uint32_t flags)
{
    if (pawn->body != ACTOR_NONE)
        world_restyle_actor(world, pawn->body, scene_actor(&world->scene, pawn->body)->material,
                            flags);
}

void lag_compensation_show_body(World *world, const Pawn *pawn)
{
    set_flags(world, pawn, ACTOR_PAWN | ACTOR_VISIBLE | ACTOR_CASTS_SHADOW);
}

void lag_compensation_remove_body(World *world, const Pawn *pawn)
{
    set_flags(world, pawn, ACTOR_DESTROYED);
}

void lag_compensation_follow_pawns(World *world)
{
    array_for_each (pawn, &world->pawns) {
        if (!pawn->present || pawn->body == ACTOR_NONE)
            continue;
        Pose pose = pawn_body_pose(&pawn->state);
        pawn->position_history_cm[pawn->frame % POSITION_HISTORY_FRAMES] = pose.location_cm;
        if (!pose_is_same(&pose, &scene_actor(&world->scene, pawn->body)->pose))
            world_move_actor(world, pawn->body, pose);
        if (rule_bodies_have_postures(world->sim_version))
            world_set_actor_posture(
                world, pawn->body,
                posture_of_pawn(&pawn->state, grab_held(world, pawn->id) != ACTOR_NONE));
    }
}

void lag_compensation_stop_shot(const World *world, Shot *shot)
{
    array_for_each (pawn, &world->pawns) {
        // Of its own episode. Before frame 0 it was not there to be seen.
        int32_t seen_frame = pawn->frame - 1 - shot->shooter->rewind_frames;
        if (pawn == shot->shooter || !pawn->present || pawn->body == ACTOR_NONE || seen_frame < 0)
            continue;
        if (pawn_collision_raycast(pawn->position_history_cm[seen_frame % POSITION_HISTORY_FRAMES],
                                   &shot->ray, &shot->hit)) {
            shot->hit.actor = pawn->body;
            shot->victim = pawn->id;
        }
    }
}
