#include "common/importer/clips.h"

#include "common/base/text.h"

// For a file that does not say, as in assimp's own viewer.
#define TICKS_PER_SECOND_USUAL 25.0
// Values that differ by less than this share are the same but for an exporter's rounding.
#define VALUE_TOLERANCE 1e-6

typedef struct ClipReader {
    const FileAxes *axes;
    Rig *rig;
    double ticks_per_second;
    bool *has_channel; // by joint and target, in this clip
} ClipReader;

static ClipKey vector_key(double time_s, Vec3 v)
{
    return (ClipKey){(float)time_s, {(float)v.x, (float)v.y, (float)v.z}};
}

static ClipKey rotation_key(double time_s, Quat q)
{
    return (ClipKey){(float)time_s, {(float)q.x, (float)q.y, (float)q.z, (float)q.w}};
}

static ClipKey rest_key(const Pose *rest, ChannelTarget target)
{
    return target == CHANNEL_ROTATION
               ? rotation_key(0, rest->rotation)
               : vector_key(0, target == CHANNEL_SCALE ? rest->scale : rest->location_cm);
}

static unsigned count_keys(const struct aiNodeAnim *channel, ChannelTarget target)
{
    return target == CHANNEL_ROTATION ? channel->mNumRotationKeys
           : target == CHANNEL_SCALE  ? channel->mNumScalingKeys
                                      : channel->mNumPositionKeys;
}

static ClipKey read_key(const ClipReader *reader, const struct aiNodeAnim *channel,
                        ChannelTarget target, unsigned index)
{
    if (target == CHANNEL_ROTATION) {
        const struct aiQuatKey *key = &channel->mRotationKeys[index];
        return rotation_key(key->mTime / reader->ticks_per_second,
                            quat_unit(file_axes_rotation(reader->axes, key->mValue)));
    }
    const struct aiVectorKey *key =
        &(target == CHANNEL_SCALE ? channel->mScalingKeys : channel->mPositionKeys)[index];
    return vector_key(
        key->mTime / reader->ticks_per_second,
        (target == CHANNEL_SCALE ? file_axes_scale : file_axes_point)(reader->axes, key->mValue));
}

static double key_size(const ClipKey *key)
{
    return (double)fabsf(key->value[0]) + fabsf(key->value[1]) + fabsf(key->value[2]) +
           fabsf(key->value[3]);
}

static bool have_same_value(const ClipKey *a, const ClipKey *b)
{
    for (int i = 0; i < 4; i++)
        if (fabsf(a->value[i] - b->value[i]) > VALUE_TOLERANCE * key_size(a))
            return false;
    return true;
}

// Exporters write a key for every joint in every frame. Those that change nothing are left out.
static bool add_channel(ClipReader *reader, const struct aiNodeAnim *channel, uint32_t joint,
                        ChannelTarget target)
{
    Rig *rig = reader->rig;
    size_t first = rig->keys.count, count = 0;
    array_reserve(&rig->keys, count_keys(channel, target) + 1);
    ClipKey *keys = rig->keys.items + first;
    for (unsigned i = 0; i < count_keys(channel, target); i++) {
        ClipKey key = read_key(reader, channel, target, i);
        if (!isfinite(key.time_s + key_size(&key)) ||
            (count && key.time_s < keys[count - 1].time_s))
            return false;
        if (count >= 2 && have_same_value(&keys[count - 2], &keys[count - 1]) &&
            have_same_value(&keys[count - 2], &key))
            count--;
        keys[count++] = key;
    }
    if (count == 2 && have_same_value(&keys[0], &keys[1]))
        count = 1;
    ClipKey rest = rest_key(&rig->joints.items[joint].rest, target);
    bool *is_taken = &reader->has_channel[joint * CHANNEL_TARGET_COUNT + target];
    if (count == 0 || *is_taken || (count == 1 && have_same_value(&rest, keys)))
        return true;
    *is_taken = true;
    rig->keys.count += count;
    array_push(&rig->channels, (ClipChannel){joint, target, (uint32_t)first, (uint32_t)count});
    return true;
}

static void name_clip(const Rig *rig, const struct aiString *given, Clip *clip)
{
    char base[CLIP_NAME_SIZE - 8], name[CLIP_NAME_SIZE];
    if (given->length > 0)
        TEXT_COPY(base, given->data);
    else
        TEXT_FORMAT(base, "animation_%zu", rig->clips.count);
    text_make_printable(base);
    TEXT_COPY(name, base);
    for (int copy = 2; rig_find_clip(rig, name); copy++)
        TEXT_FORMAT(name, "%s_%d", base, copy);
    memcpy(clip->name, name, strlen(name));
}

static bool add_clip(ClipReader *reader, const Skeleton *skeleton, const struct aiAnimation *source,
                     Error *error)
{
    Rig *rig = reader->rig;
    reader->ticks_per_second =
        source->mTicksPerSecond > 0 ? source->mTicksPerSecond : TICKS_PER_SECOND_USUAL;
    memset(reader->has_channel, 0, rig->joints.count * CHANNEL_TARGET_COUNT * sizeof(bool));
    Clip clip = {.duration_s = greater(source->mDuration / reader->ticks_per_second, 0),
                 .first_channel = (uint32_t)rig->channels.count};
    name_clip(rig, &source->mName, &clip);
    if (clip.duration_s > CLIP_DURATION_MAX_S)
        return error_input(error, "its clip \"%s\" lasts %g seconds, and the limit is %g",
                           clip.name, clip.duration_s, CLIP_DURATION_MAX_S);
    for (unsigned i = 0; i < source->mNumChannels; i++) {
        const struct aiNodeAnim *channel = source->mChannels[i];
        const SkeletonNode *node = skeleton_find(skeleton, &channel->mNodeName);
        for (int target = 0; node && node->is_joint && target < CHANNEL_TARGET_COUNT; target++)
            if (!add_channel(reader, channel, (uint32_t)node->joint, (ChannelTarget)target))
                return error_input(error,
                                   "is damaged: in its clip \"%s\", a key of \"%.100s\" is out of "
                                   "order or not a finite number",
                                   clip.name, channel->mNodeName.data);
    }
    clip.channel_count = (uint32_t)rig->channels.count - clip.first_channel;
    array_push(&rig->clips, clip);
    return true;
}

bool clips_convert(const SourceScene *source, const Skeleton *skeleton, Rig *rig, Error *error)
{
    const struct aiScene *scene = source->scene;
    if (scene->mNumAnimations > RIG_CLIPS_MAX)
        return error_input(error, "has %u clips, and the limit is %d. Export only those you play",
                           scene->mNumAnimations, RIG_CLIPS_MAX);
    ClipReader reader = {&source->axes, rig};
    reader.has_channel = memory_new(rig->joints.count * CHANNEL_TARGET_COUNT, sizeof(bool));
    bool ok = true;
    for (unsigned i = 0; ok && i < scene->mNumAnimations; i++)
        ok = add_clip(&reader, skeleton, scene->mAnimations[i], error);
    free(reader.has_channel);
    return ok && (rig->keys.count <= RIG_KEYS_MAX ||
                  error_input(error,
                              "its clips have %zu keys, and the limit is %d. Export only those "
                              "you play",
                              rig->keys.count, RIG_KEYS_MAX));
}
