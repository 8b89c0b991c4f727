#include "client/lib/extrapolation.h"

#include "common/base/unshare.h"

// The cosine of half of 90 degrees. A larger turn between two snapshots counts as a jump.
#define STEADY_TURN_W 0.7

static Quat quat_product(Quat a, Quat b)
{
    Vec3 u = {a.x, a.y, a.z}, v = {b.x, b.y, b.z};
    Vec3 axis = vec3_along(vec3_along(vec3_cross(u, v), v, a.w), u, b.w);
    return (Quat){axis.x, axis.y, axis.z, a.w * b.w - vec3_dot(u, v)};
}

void extrapolator_free(Extrapolator *extrapolator)
{
    array_free(&extrapolator->list);
    map_free(&extrapolator->by_actor);
    array_free(&extrapolator->motions);
}

const Extrapolation *extrapolator_find(const Extrapolator *extrapolator, ActorId id)
{
    return map_get(&extrapolator->by_actor, (uint64_t)id);
}

static void index_from(Extrapolator *extrapolator, size_t first)
{
    for (size_t i = first; i < extrapolator->list.count; i++) {
        Extrapolation *extrapolation = &extrapolator->list.items[i];
        map_put(&extrapolator->by_actor, (uint64_t)extrapolation->actor, extrapolation);
    }
}

void extrapolator_unshare(Extrapolator *extrapolator)
{
    array_unshare(&extrapolator->list);
    map_unshare(&extrapolator->by_actor);
    index_from(extrapolator, 0);
    extrapolator->motions = (Motions){0};
}

static Extrapolation *find_or_add(Extrapolator *extrapolator, ActorId id, Pose pose)
{
    Extrapolation *known = map_get(&extrapolator->by_actor, (uint64_t)id);
    if (known)
        return known;
    size_t index = extrapolator->list.count;
    bool moves_all = index == extrapolator->list.capacity;
    array_push(&extrapolator->list, (Extrapolation){id, pose, .error_cm = pose.location_cm});
    index_from(extrapolator, moves_all ? 0 : index);
    return &extrapolator->list.items[index];
}

static void estimate_velocity(Extrapolation *extrapolation, Pose pose, int32_t frames)
{
    Pose earlier = extrapolation->pose;
    extrapolation->pose = pose;
    if (frames == 0)
        return;
    Vec3 step_cm = vec3_scale(vec3_sub(pose.location_cm, earlier.location_cm), 1.0 / frames);
    earlier.rotation.w = -earlier.rotation.w;
    Quat turn = quat_product(pose.rotation, earlier.rotation);
    if (vec3_length(step_cm) > PLATFORM_STEP_MAX_CM || fabs(turn.w) < STEADY_TURN_W)
        return;
    extrapolation->step_cm = step_cm;
    extrapolation->spin = vec3_scale((Vec3){turn.x, turn.y, turn.z}, 2 / (turn.w * frames));
    extrapolation->scale_step = vec3_scale(vec3_sub(pose.scale, earlier.scale), 1.0 / frames);
    extrapolation->is_moving = vec3_length(step_cm) + vec3_length(extrapolation->spin) +
                                   vec3_length(extrapolation->scale_step) >
                               0;
}

void extrapolator_update(Extrapolator *extrapolator, const Scene *scene, const Snapshot *snapshot,
                         int32_t frames, int32_t ahead)
{
    // Until the end, `error_cm` holds the place where the actor was being drawn.
    for (size_t i = 0; i < extrapolator->list.count; i++) {
        Extrapolation *extrapolation = &extrapolator->list.items[i];
        Vec3 expected_cm =
            vec3_along(extrapolation->pose.location_cm, extrapolation->step_cm, frames + ahead);
        *extrapolation =
            (Extrapolation){extrapolation->actor, extrapolation->pose,
                            .error_cm = vec3_add(expected_cm, extrapolation->error_cm)};
    }
    array_for_each (change, &snapshot->actors) {
        const Actor *actor = scene_actor(scene, change->id);
        uint32_t flags = actor ? actor->flags : (uint32_t)change->body.flags;
        if ((!actor && change->id < scene->next_id) || (flags & ACTOR_EFFECT))
            continue;
        Pose shown = actor && frames > 0 ? actor->pose : change->pose;
        estimate_velocity(find_or_add(extrapolator, change->id, shown), change->pose, frames);
    }
    extrapolator->any_is_moving = false;
    array_for_each (extrapolation, &extrapolator->list) {
        Vec3 expected_cm =
            vec3_along(extrapolation->pose.location_cm, extrapolation->step_cm, ahead);
        extrapolation->error_cm = vec3_sub(extrapolation->error_cm, expected_cm);
        extrapolator->any_is_moving |= extrapolation->is_moving;
    }
}

void extrapolator_remove_absent(Extrapolator *extrapolator, const Scene *scene)
{
    size_t kept = 0;
    array_for_each (extrapolation, &extrapolator->list) {
        if (scene_actor(scene, extrapolation->actor))
            extrapolator->list.items[kept++] = *extrapolation;
        else
            map_remove(&extrapolator->by_actor, (uint64_t)extrapolation->actor);
    }
    extrapolator->list.count = kept;
    index_from(extrapolator, 0);
}

Pose extrapolation_pose(const Extrapolation *extrapolation, double frames_ahead)
{
    Pose pose = extrapolation->pose;
    if (!extrapolation->is_moving || frames_ahead == 0)
        return pose;
    pose.location_cm = vec3_along(pose.location_cm, extrapolation->step_cm, frames_ahead);
    pose.scale = vec3_along(pose.scale, extrapolation->scale_step, frames_ahead);
    double half_deg = atan2_deg(vec3_length(extrapolation->spin), 2) * frames_ahead;
    SinCos half = sin_cos_deg(half_deg);
    Vec3 axis = vec3_scale(vec3_unit(extrapolation->spin), half.sin);
    pose.rotation = quat_product((Quat){axis.x, axis.y, axis.z, half.cos}, pose.rotation);
    return pose;
}

const Motions *extrapolator_advance(Extrapolator *extrapolator, Scene *scene, int32_t frames_ahead)
{
    extrapolator->motions.count = 0;
    array_for_each (extrapolation, &extrapolator->list) {
        const Actor *actor =
            extrapolation->is_moving ? scene_actor(scene, extrapolation->actor) : NULL;
        if (!actor)
            continue;
        scene_move(scene, extrapolation->actor, extrapolation_pose(extrapolation, frames_ahead));
        if (frames_ahead > 0 && (actor->flags & ACTOR_BLOCKS_PAWNS))
            array_push(&extrapolator->motions,
                       (Motion){extrapolation->actor,
                                extrapolation_pose(extrapolation, frames_ahead - 1)});
    }
    return &extrapolator->motions;
}
