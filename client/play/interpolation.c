#include "client/play/interpolation.h"

#include "common/sim/moving_platforms.h"

static Vec3 vec3_lerp(Vec3 from, Vec3 to, double fraction)
{
    return vec3_along(from, vec3_sub(to, from), fraction);
}

Camera camera_interpolate(Camera from, Camera to, double fraction)
{
    if (fraction == 0)
        return from;
    return (Camera){
        vec3_lerp(from.position_cm, to.position_cm, fraction),
        from.pitch_deg + wrap_180_deg(to.pitch_deg - from.pitch_deg) * fraction,
        from.yaw_deg + wrap_180_deg(to.yaw_deg - from.yaw_deg) * fraction,
    };
}

static Quat quat_nlerp(Quat from, Quat to, double fraction)
{
    Vec3 from_axis = {from.x, from.y, from.z}, to_axis = {to.x, to.y, to.z};
    // A quaternion and its negative are the same rotation, and the nearer gives the short way.
    double sign = vec3_dot(from_axis, to_axis) + from.w * to.w < 0 ? -1 : 1;
    Vec3 axis = vec3_lerp(from_axis, vec3_scale(to_axis, sign), fraction);
    double w = from.w + (to.w * sign - from.w) * fraction;
    double length = sqrt(vec3_dot(axis, axis) + w * w);
    return (Quat){axis.x / length, axis.y / length, axis.z / length, w / length};
}

static bool should_interpolate(const Pose *from, const Pose *to)
{
    Quat a = from->rotation, b = to->rotation;
    double distance_cm = vec3_distance(from->location_cm, to->location_cm);
    bool is_still = distance_cm == 0 && vec3_distance(from->scale, to->scale) == 0 && a.x == b.x &&
                    a.y == b.y && a.z == b.z && a.w == b.w;
    return !is_still && distance_cm <= PLATFORM_STEP_MAX_CM;
}

void scene_copy_for_drawing(Scene *copy, const Scene *scene)
{
    Scene own = *copy;
    *copy = *scene;
    copy->actors = own.actors;
    copy->starts = own.starts;
    scene_rewind(copy, scene);
}

bool scene_has_animation(const Scene *scene)
{
    array_for_each (actor, &scene->actors)
        if (animation_is_set(&actor->animation))
            return true;
    return false;
}

const Scene *scene_interpolate(const Scene *from, const Scene *to, double fraction, Scene *scratch)
{
    const Scene *shown = from;
    if (fraction > 0 && scene_has_animation(from)) {
        scene_copy_for_drawing(scratch, from);
        scratch->clock_frames += (to->clock_frames - from->clock_frames) * fraction;
        shown = scratch;
    }
    for (size_t i = 0; fraction > 0 && i < from->actors.count; i++) {
        const Actor *later = scene_actor(to, from->actors.items[i].id);
        if (!later || (later->flags & ACTOR_EFFECT))
            continue;
        const Pose *start = &from->actors.items[i].pose, *end = &later->pose;
        if (!should_interpolate(start, end))
            continue;
        if (shown == from)
            scene_copy_for_drawing(scratch, from);
        shown = scratch;
        actor_set_pose(&scratch->actors.items[i],
                       (Pose){vec3_lerp(start->location_cm, end->location_cm, fraction),
                              quat_nlerp(start->rotation, end->rotation, fraction),
                              vec3_lerp(start->scale, end->scale, fraction)});
    }
    return shown;
}

// Snapshot buffer

// Enough to bridge two lost packets in a row.
#define DELAY_FRAMES 4.0
#define CATCH_UP_S 0.5
// Further behind than this, as when a world runs faster than real time, it skips ahead.
#define LAG_MAX_FRAMES 15.0

void snapshot_buffer_free(SnapshotBuffer *snapshots)
{
    for (int i = 0; i < SNAPSHOT_BUFFER_LENGTH; i++)
        scene_free(&snapshots->entries[i].scene);
    scene_free(&snapshots->scratch);
}

void snapshot_buffer_add(SnapshotBuffer *snapshots, int32_t frame, Camera camera,
                         const Scene *scene)
{
    BufferedSnapshot *entries = snapshots->entries;
    if (snapshots->count == 0)
        snapshots->shown_frame = frame - DELAY_FRAMES;
    else if (frame <= entries[snapshots->count - 1].frame)
        return;
    if (snapshots->count == SNAPSHOT_BUFFER_LENGTH) {
        BufferedSnapshot oldest = entries[0];
        memmove(entries, entries + 1, (size_t)--snapshots->count * sizeof *entries);
        entries[snapshots->count] = oldest;
    }
    BufferedSnapshot *entry = &entries[snapshots->count++];
    entry->frame = frame;
    entry->camera = camera;
    scene_copy_for_drawing(&entry->scene, scene);
}

InterpolatedView snapshot_buffer_advance(SnapshotBuffer *snapshots, double duration_s)
{
    double newest = snapshots->entries[snapshots->count - 1].frame;
    double shown = snapshots->shown_frame + duration_s * FRAMES_PER_SECOND;
    shown += (newest - DELAY_FRAMES - shown) * lesser(duration_s / CATCH_UP_S, 1);
    shown = snapshots->shown_frame = clamp(shown, newest - LAG_MAX_FRAMES, newest);

    const BufferedSnapshot *from = &snapshots->entries[snapshots->count - 1];
    while (from > snapshots->entries && from->frame > shown)
        from--;
    WorldMoment earlier = {&from->scene, from->camera};
    if (from->frame >= shown)
        return (InterpolatedView){&from->scene, from->camera, earlier, earlier};
    const BufferedSnapshot *to = from + 1;
    double fraction = (shown - from->frame) / (to->frame - from->frame);
    // The camera of a teleported pawn jumps with its body.
    bool jumps = vec3_distance(from->camera.position_cm, to->camera.position_cm) >
                 PLATFORM_STEP_MAX_CM * (to->frame - from->frame);
    return (InterpolatedView){
        scene_interpolate(&from->scene, &to->scene, fraction, &snapshots->scratch),
        camera_interpolate(from->camera, to->camera, jumps ? 0 : fraction),
        earlier,
        {&to->scene, to->camera}};
}
