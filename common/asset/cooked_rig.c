#include "common/asset/cooked_rig.h"

#include "common/base/text.h"
#include "common/scene/skinning.h"

_Static_assert(sizeof(Joint) == 184 && sizeof(Bone) == 104 && sizeof(Clip) == 144 &&
                   sizeof(ClipChannel) == 16 && sizeof(ClipKey) == 20 && sizeof(Influence) == 16,
               "stored as they are");

typedef struct RigCounts {
    uint32_t joints, bones, clips, channels, keys;
} RigCounts;

#define WRITE_ARRAY(section, array) \
    bytes_append(section, (array)->items, (array)->count * sizeof *(array)->items)

#define TAKE_ARRAY(unread, array, length)           \
    ((array)->count = (array)->capacity = (length), \
     (array)->items = take_items(unread, length, sizeof *(array)->items))

void stored_skin_free(StoredSkin *skin)
{
    array_free(&skin->influences);
    array_free(&skin->first_bones);
}

void cooked_rig_write(const Rig *rig, const StoredSkin *skin, Bytes *section)
{
    RigCounts counts = {(uint32_t)rig->joints.count, (uint32_t)rig->bones.count,
                        (uint32_t)rig->clips.count, (uint32_t)rig->channels.count,
                        (uint32_t)rig->keys.count};
    bytes_append(section, &counts, sizeof counts);
    WRITE_ARRAY(section, &rig->joints);
    WRITE_ARRAY(section, &rig->bones);
    WRITE_ARRAY(section, &rig->clips);
    WRITE_ARRAY(section, &rig->channels);
    WRITE_ARRAY(section, &rig->keys);
    WRITE_ARRAY(section, &skin->influences);
    WRITE_ARRAY(section, &skin->first_bones);
}

static void *take_items(const uint8_t **unread, size_t count, size_t item_size)
{
    const uint8_t *start = *unread;
    *unread += count * item_size;
    return count ? memory_copy(start, count * item_size) : NULL;
}

static bool take_tables(Span section, uint32_t vertex_count, uint32_t instance_count, Rig *rig,
                        StoredSkin *skin)
{
    RigCounts counts;
    if (section.size < sizeof counts)
        return false;
    memcpy(&counts, section.data, sizeof counts);
    if (counts.joints < 1 || counts.joints > RIG_JOINTS_MAX || counts.bones > RIG_BONES_MAX ||
        counts.clips > RIG_CLIPS_MAX || counts.keys > RIG_KEYS_MAX || counts.channels > counts.keys)
        return false;
    size_t size = sizeof counts + counts.joints * sizeof(Joint) + counts.bones * sizeof(Bone) +
                  counts.clips * sizeof(Clip) + counts.channels * sizeof(ClipChannel) +
                  counts.keys * sizeof(ClipKey) + vertex_count * sizeof(Influence) +
                  instance_count * sizeof(uint32_t);
    if (size != section.size)
        return false;
    const uint8_t *unread = section.data + sizeof counts;
    TAKE_ARRAY(&unread, &rig->joints, counts.joints);
    TAKE_ARRAY(&unread, &rig->bones, counts.bones);
    TAKE_ARRAY(&unread, &rig->clips, counts.clips);
    TAKE_ARRAY(&unread, &rig->channels, counts.channels);
    TAKE_ARRAY(&unread, &rig->keys, counts.keys);
    TAKE_ARRAY(&unread, &skin->influences, vertex_count);
    TAKE_ARRAY(&unread, &skin->first_bones, instance_count);
    return true;
}

// Transforms and keys' values may be any numbers, since a pose is checked before it is drawn.
static bool joints_are_valid(const Rig *rig)
{
    for (size_t i = 0; i < rig->joints.count; i++)
        if (rig->joints.items[i].parent < JOINT_NONE || rig->joints.items[i].parent >= (int64_t)i)
            return false;
    array_for_each (bone, &rig->bones)
        if (bone->joint < JOINT_NONE || bone->joint >= (int64_t)rig->joints.count)
            return false;
    return true;
}

// Each clip's channels follow those of the clip before.
static bool clips_are_valid(const Rig *rig)
{
    size_t next = 0;
    array_for_each (clip, &rig->clips) {
        size_t length = strnlen(clip->name, sizeof clip->name);
        if (length == sizeof clip->name || !text_is_printable(clip->name, length) ||
            !(clip->duration_s >= 0 && clip->duration_s <= CLIP_DURATION_MAX_S) ||
            clip->first_channel != next ||
            clip->channel_count > CHANNEL_TARGET_COUNT * rig->joints.count)
            return false;
        next += clip->channel_count;
    }
    return next == rig->channels.count;
}

// Likewise for each channel's keys.
static bool channels_are_valid(const Rig *rig)
{
    size_t next = 0;
    array_for_each (channel, &rig->channels) {
        if (channel->joint >= rig->joints.count || channel->target >= CHANNEL_TARGET_COUNT ||
            channel->first_key != next || channel->key_count < 1 ||
            channel->key_count > rig->keys.count - next)
            return false;
        const ClipKey *keys = rig->keys.items + next;
        for (uint32_t i = 0; i < channel->key_count; i++)
            if (!isfinite(keys[i].time_s) || (i > 0 && keys[i].time_s < keys[i - 1].time_s))
                return false;
        next += channel->key_count;
    }
    return next == rig->keys.count;
}

static bool place_influence(const Rig *rig, const StoredSkin *skin, VertexSource source,
                            Influence *influence)
{
    *influence = skin->influences.items[source.vertex];
    uint64_t first =
        source.instance == INSTANCE_NONE ? 0 : skin->first_bones.items[source.instance];
    uint32_t total = 0;
    for (int i = 0; i < INFLUENCE_BONES; i++) {
        if (first + influence->bones[i] >= rig->bones.count)
            return false;
        influence->bones[i] += (uint16_t)first;
        total += influence->weights[i];
    }
    return total == WEIGHT_ONE;
}

bool cooked_rig_read(Span section, uint32_t stored_vertex_count, uint32_t instance_count,
                     const VertexSource *sources, Mesh *mesh, Error *error)
{
    Rig rig = {0};
    StoredSkin skin = {0};
    const char *fault = !take_tables(section, stored_vertex_count, instance_count, &rig, &skin)
                            ? "a count"
                        : !joints_are_valid(&rig)   ? "a joint"
                        : !clips_are_valid(&rig)    ? "a clip"
                        : !channels_are_valid(&rig) ? "a key"
                                                    : NULL;
    Influence *influences = memory_new(mesh->vertex_count, sizeof *influences);
    for (uint32_t i = 0; !fault && i < mesh->vertex_count; i++)
        if (!place_influence(&rig, &skin, sources[i], &influences[i]))
            fault = "a weight";
    if (!fault)
        mesh_set_rig(mesh, &rig, influences);
    free(influences);
    stored_skin_free(&skin);
    rig_free(&rig);
    return !fault ||
           error_input(error, "the mesh or texture is damaged: %s of its rig is out of range",
                       fault);
}
