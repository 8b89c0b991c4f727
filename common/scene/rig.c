#include "common/scene/rig.h"

#include "common/base/text.h"

// Between rotations that are closer than this, a normalised lerp is within 0.001 degrees of slerp.
#define SLERP_COSINE_MAX 0.999

void rig_free(Rig *rig)
{
    array_free(&rig->joints);
    array_free(&rig->bones);
    array_free(&rig->clips);
    array_free(&rig->channels);
    array_free(&rig->keys);
}

int32_t rig_find_clip(const Rig *rig, const char *name)
{
    for (size_t i = 0; rig && i < rig->clips.count; i++)
        if (text_equal(rig->clips.items[i].name, name))
            return (int32_t)i + 1;
    return 0;
}

const Clip *rig_clip(const Rig *rig, int32_t number)
{
    bool exists = rig && number >= 1 && (size_t)number <= rig->clips.count;
    return exists ? &rig->clips.items[number - 1] : NULL;
}

static Vec3 lerp(Vec3 from, Vec3 to, double share)
{
    return vec3_along(from, vec3_sub(to, from), share);
}

// Takes the short way round.
static Quat slerp(Quat from, Quat to, double share)
{
    double cosine = from.x * to.x + from.y * to.y + from.z * to.z + from.w * to.w;
    double a = 1 - share, b = share;
    if (fabs(cosine) < SLERP_COSINE_MAX) {
        double angle_deg = atan2_deg(sqrt(1 - cosine * cosine), fabs(cosine));
        a = sin_cos_deg(a * angle_deg).sin;
        b = sin_cos_deg(b * angle_deg).sin;
    }
    b = cosine < 0 ? -b : b;
    return quat_unit((Quat){a * from.x + b * to.x, a * from.y + b * to.y, a * from.z + b * to.z,
                            a * from.w + b * to.w});
}

static Vec3 key_vector(const ClipKey *key)
{
    return (Vec3){key->value[0], key->value[1], key->value[2]};
}

static Quat key_rotation(const ClipKey *key)
{
    return (Quat){key->value[0], key->value[1], key->value[2], key->value[3]};
}

// The last key that is not after the time, or else the first.
static const ClipKey *find_key(const ClipKey *keys, uint32_t count, double time_s)
{
    while (count > 1) {
        uint32_t half = count / 2;
        keys += keys[half].time_s <= time_s ? half : 0;
        count -= half;
    }
    return keys;
}

static void sample_channel(const Rig *rig, const ClipChannel *channel, double time_s, Pose *pose)
{
    const ClipKey *keys = rig->keys.items + channel->first_key;
    const ClipKey *from = find_key(keys, channel->key_count, time_s), *to = from;
    double share = 0;
    if (from->time_s < time_s && from + 1 < keys + channel->key_count) {
        to++;
        share = (time_s - from->time_s) / ((double)to->time_s - from->time_s);
    }
    if (channel->target == CHANNEL_ROTATION)
        pose->rotation = slerp(key_rotation(from), key_rotation(to), share);
    else if (channel->target == CHANNEL_LOCATION)
        pose->location_cm = lerp(key_vector(from), key_vector(to), share);
    else
        pose->scale = lerp(key_vector(from), key_vector(to), share);
}

void rig_sample(const Rig *rig, const Clip *clip, double time_s, Pose *poses)
{
    for (size_t i = 0; i < rig->joints.count; i++)
        poses[i] = rig->joints.items[i].rest;
    for (uint32_t i = 0; clip && i < clip->channel_count; i++) {
        const ClipChannel *channel = &rig->channels.items[clip->first_channel + i];
        sample_channel(rig, channel, time_s, &poses[channel->joint]);
    }
}

void rig_blend(const Rig *rig, Pose *poses, const Pose *others, double share)
{
    for (size_t i = 0; i < rig->joints.count; i++)
        poses[i] = (Pose){lerp(poses[i].location_cm, others[i].location_cm, share),
                          slerp(poses[i].rotation, others[i].rotation, share),
                          lerp(poses[i].scale, others[i].scale, share)};
}

static Affine affine_of_pose(const Pose *pose)
{
    Basis axes = basis_from_quat(pose->rotation);
    return (Affine){{vec3_scale(axes.forward, pose->scale.x), vec3_scale(axes.right, pose->scale.y),
                     vec3_scale(axes.up, pose->scale.z)},
                    pose->location_cm};
}

void rig_place_joints(const Rig *rig, const Pose *poses, Affine *placed)
{
    for (size_t i = 0; i < rig->joints.count; i++) {
        const Joint *joint = &rig->joints.items[i];
        Affine own = affine_of_pose(&poses[i]);
        own = affine_compose(&joint->offset, &own);
        placed[i] =
            joint->parent == JOINT_NONE ? own : affine_compose(&placed[joint->parent], &own);
    }
}

Affine affine_compose(const Affine *second, const Affine *first)
{
    const Basis *axes = &second->axes;
    return (Affine){{basis_to_world(axes, first->axes.forward),
                     basis_to_world(axes, first->axes.right), basis_to_world(axes, first->axes.up)},
                    affine_apply(second, first->origin)};
}

Bounds affine_bounds(const Affine *affine, Bounds bounds)
{
    const Basis *axes = &affine->axes;
    Basis reach = {vec3_abs(axes->forward), vec3_abs(axes->right), vec3_abs(axes->up)};
    return bounds_around(affine_apply(affine, bounds_centre(bounds)),
                         basis_to_world(&reach, bounds_half_size(bounds)));
}
