#include "client/play/interpolation.h"

#include "common/sim/moving_platforms.h"

static Vec3 vec3_between(Vec3 from, Vec3 to, double share)
{
    return vec3_along(from, vec3_sub(to, from), share);
}

Camera camera_between(Camera from, Camera to, double share)
{
    if (share == 0)
        return from;
    return (Camera){
        vec3_between(from.position_cm, to.position_cm, share),
        from.pitch_deg + wrap_180_deg(to.pitch_deg - from.pitch_deg) * share,
        from.yaw_deg + wrap_180_deg(to.yaw_deg - from.yaw_deg) * share,
    };
}

static Quat quat_between(Quat from, Quat to, double share)
{
    Vec3 from_axis = {from.x, from.y, from.z}, to_axis = {to.x, to.y, to.z};
    // A quaternion and its negative are the same rotation, and the nearer gives the short way.
    double sign = vec3_dot(from_axis, to_axis) + from.w * to.w < 0 ? -1 : 1;
    Vec3 axis = vec3_between(from_axis, vec3_scale(to_axis, sign), share);
    double w = from.w + (to.w * sign - from.w) * share;
    double length = sqrt(vec3_dot(axis, axis) + w * w);
    return (Quat){axis.x / length, axis.y / length, axis.z / length, w / length};
}

static bool glides(const Pose *from, const Pose *to)
{
    Quat a = from->rotation, b = to->rotation;
    double distance_cm = vec3_distance(from->location_cm, to->location_cm);
    bool is_still = distance_cm == 0 && vec3_distance(from->scale, to->scale) == 0 && a.x == b.x &&
                    a.y == b.y && a.z == b.z && a.w == b.w;
    return !is_still && distance_cm <= PLATFORMS_MAX_CM;
}

void scene_copy_look(Scene *copy, const Scene *scene)
{
    Scene own = *copy;
    *copy = *scene;
    copy->actors = own.actors;
    copy->starts = own.starts;
    scene_rewind(copy, scene);
}

const Scene *scene_between(const Scene *from, const Scene *to, double share, Scene *scratch)
{
    const Scene *shown = from;
    for (size_t i = 0; share > 0 && i < MIN(from->actors.count, to->actors.count); i++) {
        const Pose *start = &from->actors.items[i].pose, *end = &to->actors.items[i].pose;
        if (!glides(start, end))
            continue;
        if (shown == from)
            scene_copy_look(scratch, from);
        shown = scratch;
        actor_set_pose(&scratch->actors.items[i],
                       (Pose){vec3_between(start->location_cm, end->location_cm, share),
                              quat_between(start->rotation, end->rotation, share),
                              vec3_between(start->scale, end->scale, share)});
    }
    return shown;
}
