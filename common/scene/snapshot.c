#include "common/scene/snapshot.h"

#include "common/scene/shot_shapes.h"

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

static bool has_room(const Scene *scene)
{
    size_t count = scene->actors.count;
    return count < SCENE_SLOTS_MAX &&
           (int32_t)count - scene->built_count - scene->destroyed_count < SCENE_ACTORS_MAX;
}

// The result does not depend on whether a destroyed actor has been removed yet.
static bool apply_change(Scene *scene, const ActorSnapshot *change, const AssetSet *assets)
{
    ActorId id = change->id;
    Actor *known = scene_actor(scene, id);
    bool is_gone = !known || (id >= scene->built_count && (known->flags & ACTOR_DESTROYED));
    if (!change->body.mesh[0]) {
        bool fits = !is_gone && pose_is_valid(&change->pose);
        if (fits) {
            scene_move(scene, id, change->pose);
            known->posture = change->posture;
        }
        return fits;
    }
    Actor actor;
    if (id < 0 || id > ACTOR_ID_MAX ||
        !actor_from_body(&change->body, change->pose, assets, &actor))
        return false;
    actor.id = id;
    actor.posture = change->posture;
    bool destroys = actor.flags & ACTOR_DESTROYED;
    if (!known && id >= scene->next_id) {
        bool fits = destroys ? scene->actors.count < SCENE_SLOTS_MAX : has_room(scene);
        if (fits)
            scene_spawn(scene, &actor);
        return fits;
    }
    // A snapshot repeats a destruction until it has been acknowledged.
    if (is_gone)
        return destroys;
    scene_set_flags(scene, id, actor.flags);
    *known = actor;
    broad_phase_mark(&scene->broad_phase, scene_slot(scene, known), &actor.bounds);
    return true;
}

bool scene_apply(Scene *scene, const ActorSnapshot *change, const AssetSet *assets)
{
    if (change->id >= scene->next_id)
        scene_compact(scene);
    return apply_change(scene, change, assets);
}

// A snapshot lists spawned actors by rising id.
static void destroy_unlisted(const Snapshot *snapshot, Scene *scene)
{
    size_t listed = 0;
    for (size_t slot = scene_lower_bound(scene, snapshot->complete_from);
         slot < scene->actors.count && scene->actors.items[slot].id < snapshot->complete_end;
         slot++) {
        ActorId id = scene->actors.items[slot].id;
        while (listed < snapshot->actors.count && snapshot->actors.items[listed].id < id)
            listed++;
        if (listed == snapshot->actors.count || snapshot->actors.items[listed].id != id)
            scene_set_flags(scene, id, ACTOR_DESTROYED);
    }
}

static bool follow_pawn(Scene *scene, const PawnSnapshot *pawn, const AssetSet *assets)
{
    if (pawn->has_flash) {
        ActorSnapshot flash = {pawn->flash, pawn_flash_pose(&pawn->state, pawn->flash_distance_cm)};
        if (!apply_change(scene, &flash, assets))
            return false;
    }
    if (pawn->body == ACTOR_NONE)
        return true;
    ActorSnapshot body = {pawn->body, pawn_body_pose(&pawn->state), .posture = pawn->posture};
    return apply_change(scene, &body, assets);
}

bool snapshot_apply(const Snapshot *snapshot, Scene *scene, const AssetSet *assets)
{
    scene->clock_frames = snapshot->world_frame;
    if (snapshot->complete_end > 0)
        destroy_unlisted(snapshot, scene);
    array_for_each (change, &snapshot->actors)
        if (!apply_change(scene, change, assets))
            return false;
    array_for_each (pawn, &snapshot->pawns)
        if (!follow_pawn(scene, pawn, assets))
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

Pose pawn_flash_pose(const PawnState *pawn, int32_t distance_cm)
{
    PawnState seen = pawn_as_seen(pawn);
    return flash_pose(pawn_camera(&seen), distance_cm);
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
