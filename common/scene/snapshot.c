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

bool scene_apply(Scene *scene, const ActorSnapshot *change, const AssetSet *assets)
{
    size_t id = (size_t)change->id, count = scene->actors.count;
    if (!change->body.mesh[0]) {
        bool fits = id < count && pose_is_valid(&change->pose);
        if (fits)
            scene_move(scene, change->id, change->pose);
        return fits;
    }
    Actor actor;
    if (id > count || id >= SCENE_ACTORS_MAX ||
        !actor_from_body(&change->body, change->pose, assets, &actor))
        return false;
    if (id == count)
        array_push(&scene->actors, actor);
    else
        scene->actors.items[id] = actor;
    broad_phase_mark(&scene->broad_phase, change->id, &actor.bounds);
    return true;
}

bool snapshot_apply(const Snapshot *snapshot, Scene *scene, const AssetSet *assets)
{
    array_for_each (change, &snapshot->actors)
        if (!scene_apply(scene, change, assets))
            return false;
    array_for_each (pawn, &snapshot->pawns)
        if (pawn->body != ACTOR_NONE &&
            !scene_apply(scene, &(ActorSnapshot){pawn->body, pawn_body_pose(&pawn->state)}, assets))
            return false;
    return true;
}

static Vec3 rounded(Vec3 v)
{
    return vec3_without_negative_zero((Vec3){(float)v.x, (float)v.y, (float)v.z});
}

PawnState pawn_as_seen(const PawnState *pawn)
{
    return (PawnState){rounded(pawn->position_cm), rounded(pawn->velocity_cm_s),
                       (float)pawn->pitch_deg, (float)pawn->yaw_deg, pawn->grounded};
}

Pose pawn_body_pose(const PawnState *pawn)
{
    PawnState seen = pawn_as_seen(pawn);
    Quat turn = quat_from_euler_deg(0, 0, seen.yaw_deg);
    return (Pose){seen.position_cm,
                  {0, 0, without_negative_zero(turn.z), without_negative_zero(turn.w)},
                  {1, 1, 1}};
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
