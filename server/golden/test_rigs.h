// A generated rig, for any mesh within the cube from -0.5 to 0.5. A change here changes hashes.txt.
#pragma once

#include "common/scene/skinning.h"

enum {
    TEST_CLIP_BEND = 1, // 1 s: the joints turn, and the last stretches
    TEST_CLIP_LEAVE,    // 2 s: the first joint moves 4 along Y, and so takes all of the mesh
};

static inline void rig_add_channel(Rig *rig, uint32_t joint, ChannelTarget target, ClipKey first,
                                   ClipKey last)
{
    array_push(&rig->channels, (ClipChannel){joint, target, (uint32_t)rig->keys.count, 2});
    array_push(&rig->keys, first);
    array_push(&rig->keys, last);
}

// A chain of four joints runs along X, and each vertex follows all of them, the nearest most.
static inline void rig_as_chain(Mesh *mesh)
{
    Rig rig = {0};
    for (int32_t i = 0; i < INFLUENCE_BONES; i++) {
        Pose rest = {{i ? 0.25 : -0.375, 0, 0}, QUAT_IDENTITY, {1, 1, 1}};
        array_push(&rig.joints, (Joint){i - 1, AFFINE_IDENTITY, rest});
        array_push(&rig.bones, (Bone){i, {AFFINE_IDENTITY.axes, {0.375 - 0.25 * i, 0, 0}}});
    }
    ClipKey unturned = {0, {0, 0, 0, 1}};
    rig_add_channel(&rig, 1, CHANNEL_ROTATION, unturned, (ClipKey){1, {0, 0.6F, 0, 0.8F}});
    rig_add_channel(&rig, 2, CHANNEL_ROTATION, unturned, (ClipKey){1, {0, 0, -0.28F, -0.96F}});
    rig_add_channel(&rig, 3, CHANNEL_SCALE, (ClipKey){0.25F, {1, 1, 1}}, (ClipKey){1, {1, 2, 3}});
    rig_add_channel(&rig, 0, CHANNEL_LOCATION, (ClipKey){0, {-0.375F}}, (ClipKey){2, {-0.375F, 4}});
    array_push(&rig.clips, (Clip){"bend", 1, 0, 3});
    array_push(&rig.clips, (Clip){"leave", 2, 3, 1});

    Influence *influences = memory_new(mesh->vertex_count, sizeof *influences);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        double along = clamp(mesh->vertices[i].x + 0.5, 0, 1), back = 1 - along;
        uint16_t second = (uint16_t)(WEIGHT_ONE * 3 * along * back * back);
        uint16_t third = (uint16_t)(WEIGHT_ONE * 3 * along * along * back);
        uint16_t fourth = (uint16_t)(WEIGHT_ONE * along * along * along);
        influences[i] =
            (Influence){{0, 1, 2, 3},
                        {(uint16_t)(WEIGHT_ONE - second - third - fourth), second, third, fourth}};
    }
    mesh_set_rig(mesh, &rig, influences);
    free(influences);
}
