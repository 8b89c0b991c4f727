#include "client/lib/extrapolation.h"

// The cosine of half of 90 degrees. A larger turn between two snapshots counts as a jump.
#define STEADY_TURN_W 0.7

static Quat quat_product(Quat a, Quat b)
{
    Vec3 u = {a.x, a.y, a.z}, v = {b.x, b.y, b.z};
    Vec3 axis = vec3_along(vec3_along(vec3_cross(u, v), v, a.w), u, b.w);
    return (Quat){axis.x, axis.y, axis.z, a.w * b.w - vec3_dot(u, v)};
}

void drifts_free(Drifts *drifts)
{
    array_free(&drifts->list);
    array_free(&drifts->places);
    array_free(&drifts->motions);
}

const Extrapolation *drifts_find(const Drifts *drifts, ActorId id)
{
    int32_t place = (size_t)id < drifts->places.count ? drifts->places.items[id] : 0;
    return place ? &drifts->list.items[place - 1] : NULL;
}

static Extrapolation *find_or_add(Drifts *drifts, ActorId id, Pose pose)
{
    while (drifts->places.count <= (size_t)id)
        array_push(&drifts->places, 0);
    if (!drifts->places.items[id]) {
        array_push(&drifts->list, (Extrapolation){id, pose, .error_cm = pose.location_cm});
        drifts->places.items[id] = (int32_t)drifts->list.count;
    }
    return &drifts->list.items[drifts->places.items[id] - 1];
}

static void measure(Extrapolation *extrapolation, Pose pose, int32_t frames)
{
    Pose earlier = extrapolation->pose;
    extrapolation->pose = pose;
    if (frames == 0)
        return;
    Vec3 step_cm = vec3_scale(vec3_sub(pose.location_cm, earlier.location_cm), 1.0 / frames);
    earlier.rotation.w = -earlier.rotation.w;
    Quat turn = quat_product(pose.rotation, earlier.rotation);
    if (vec3_length(step_cm) > PLATFORMS_MAX_CM || fabs(turn.w) < STEADY_TURN_W)
        return;
    extrapolation->step_cm = step_cm;
    extrapolation->spin = vec3_scale((Vec3){turn.x, turn.y, turn.z}, 2 / (turn.w * frames));
    extrapolation->growth = vec3_scale(vec3_sub(pose.scale, earlier.scale), 1.0 / frames);
    extrapolation->is_moving = vec3_length(step_cm) + vec3_length(extrapolation->spin) +
                                   vec3_length(extrapolation->growth) >
                               0;
}

void drifts_learn(Drifts *drifts, const Scene *scene, const Snapshot *snapshot, int32_t frames,
                  int32_t ahead)
{
    // Until the end, `error_cm` holds the place where the actor was being drawn.
    for (size_t i = 0; i < drifts->list.count; i++) {
        Extrapolation *extrapolation = &drifts->list.items[i];
        Vec3 expected_cm =
            vec3_along(extrapolation->pose.location_cm, extrapolation->step_cm, frames + ahead);
        *extrapolation =
            (Extrapolation){extrapolation->actor, extrapolation->pose,
                            .error_cm = vec3_add(expected_cm, extrapolation->error_cm)};
    }
    array_for_each (change, &snapshot->actors) {
        if ((size_t)change->id >= SCENE_ACTORS_MAX)
            continue;
        bool was_shown = frames > 0 && (size_t)change->id < scene->actors.count;
        Pose shown = was_shown ? scene->actors.items[change->id].pose : change->pose;
        measure(find_or_add(drifts, change->id, shown), change->pose, frames);
    }
    drifts->any_is_moving = false;
    array_for_each (extrapolation, &drifts->list) {
        Vec3 expected_cm =
            vec3_along(extrapolation->pose.location_cm, extrapolation->step_cm, ahead);
        extrapolation->error_cm = vec3_sub(extrapolation->error_cm, expected_cm);
        drifts->any_is_moving |= extrapolation->is_moving;
    }
}

void drifts_forget_absent(Drifts *drifts, const Scene *scene)
{
    size_t kept = 0;
    array_for_each (extrapolation, &drifts->list) {
        bool is_present = (size_t)extrapolation->actor < scene->actors.count;
        drifts->places.items[extrapolation->actor] = is_present ? (int32_t)kept + 1 : 0;
        if (is_present)
            drifts->list.items[kept++] = *extrapolation;
    }
    drifts->list.count = kept;
}

Pose extrapolation_pose(const Extrapolation *extrapolation, double frames_ahead)
{
    Pose pose = extrapolation->pose;
    if (!extrapolation->is_moving || frames_ahead == 0)
        return pose;
    pose.location_cm = vec3_along(pose.location_cm, extrapolation->step_cm, frames_ahead);
    pose.scale = vec3_along(pose.scale, extrapolation->growth, frames_ahead);
    double half_deg = atan2_deg(vec3_length(extrapolation->spin), 2) * frames_ahead;
    SinCos half = sin_cos_deg(half_deg);
    Vec3 axis = vec3_scale(vec3_unit(extrapolation->spin), half.sin);
    pose.rotation = quat_product((Quat){axis.x, axis.y, axis.z, half.cos}, pose.rotation);
    return pose;
}

const Motions *drifts_advance(Drifts *drifts, Scene *scene, int32_t frames_ahead)
{
    drifts->motions.count = 0;
    array_for_each (extrapolation, &drifts->list) {
        if (!extrapolation->is_moving || (size_t)extrapolation->actor >= scene->actors.count)
            continue;
        scene_move(scene, extrapolation->actor, extrapolation_pose(extrapolation, frames_ahead));
        if (frames_ahead > 0 &&
            (scene->actors.items[extrapolation->actor].flags & ACTOR_BLOCKS_PAWNS))
            array_push(&drifts->motions,
                       (Motion){extrapolation->actor,
                                extrapolation_pose(extrapolation, frames_ahead - 1)});
    }
    return &drifts->motions;
}
