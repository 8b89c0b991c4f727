#include "common/scene/snapshot.h"

void snapshot_free(Snapshot *snapshot)
{
    array_free(&snapshot->pawns);
    array_free(&snapshot->actors);
}

const PawnState *snapshot_find_pawn(const Snapshot *snapshot, PawnId id)
{
    array_for_each (pawn, &snapshot->pawns)
        if (pawn->id == id)
            return &pawn->state;
    return NULL;
}

bool snapshot_apply(const Snapshot *snapshot, Scene *scene, Snapshot *undo)
{
    array_for_each (actor, &snapshot->actors)
        if (actor->id < 0 || (size_t)actor->id >= scene->actors.count)
            return false;
    if (undo) {
        undo->actors.count = 0;
        array_for_each (actor, &snapshot->actors)
            array_push(&undo->actors,
                       (ActorSnapshot){actor->id, scene->actors.items[actor->id].pose});
    }
    array_for_each (actor, &snapshot->actors)
        actor_set_pose(&scene->actors.items[actor->id], actor->pose);
    return true;
}

Camera pawn_camera(const PawnState *pawn)
{
    return (Camera){vec3_add(pawn->position_cm, (Vec3){0, 0, EYE_HEIGHT_CM}), pawn->pitch_deg,
                    pawn->yaw_deg};
}

Vec3 pawn_goal_relative_cm(const PawnState *pawn, const Scene *scene)
{
    Basis facing = basis_from_view(0, pawn->yaw_deg);
    Vec3 offset = vec3_sub(scene->goal_cm, pawn->position_cm);
    return vec3_without_negative_zero(basis_to_local(&facing, offset));
}
