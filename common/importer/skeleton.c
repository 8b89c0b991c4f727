#include "common/importer/skeleton.h"

#include <assimp/cimport.h>

#include "common/base/hash.h"

static uint64_t name_key(const struct aiString *name)
{
    return hash_bytes(name->data, name->length, 0);
}

SkeletonNode *skeleton_find(const Skeleton *skeleton, const struct aiString *name)
{
    return map_get(&skeleton->by_name, name_key(name));
}

SkeletonNode *skeleton_node_of(const Skeleton *skeleton, const struct aiNode *node)
{
    return map_get(&skeleton->by_node, (uintptr_t)node);
}

static void list_nodes(Skeleton *skeleton, const struct aiNode *root)
{
    array_push(&skeleton->nodes, (SkeletonNode){root, -1});
    for (size_t i = 0; i < skeleton->nodes.count; i++) {
        const struct aiNode *node = skeleton->nodes.items[i].node;
        for (unsigned child = 0; child < node->mNumChildren; child++)
            array_push(&skeleton->nodes, (SkeletonNode){node->mChildren[child], (int32_t)i});
    }
    // The root, which assimp may have made up, gives way to a node of the same name.
    array_for_each (listed, &skeleton->nodes) {
        const SkeletonNode *namesake = skeleton_find(skeleton, &listed->node->mName);
        if (!namesake || namesake->parent < 0)
            map_put(&skeleton->by_name, name_key(&listed->node->mName), listed);
        map_put(&skeleton->by_node, (uintptr_t)listed->node, listed);
    }
}

static void mark_nodes(Skeleton *skeleton, const struct aiScene *scene,
                       const MeshPlacements *placements)
{
    array_for_each (placement, placements) {
        const struct aiMesh *mesh = scene->mMeshes[placement->mesh];
        skeleton_node_of(skeleton, placement->node)->moves_mesh = true;
        for (unsigned i = 0; i < mesh->mNumBones; i++) {
            SkeletonNode *bone = skeleton_find(skeleton, &mesh->mBones[i]->mName);
            if (bone)
                bone->is_bone = bone->moves_mesh = true;
        }
    }
    for (size_t i = skeleton->nodes.count - 1; i > 0; i--) {
        const SkeletonNode *node = &skeleton->nodes.items[i];
        skeleton->nodes.items[node->parent].moves_mesh |= node->moves_mesh;
    }
    for (unsigned i = 0; i < scene->mNumAnimations; i++) {
        const struct aiAnimation *clip = scene->mAnimations[i];
        for (unsigned channel = 0; channel < clip->mNumChannels; channel++) {
            SkeletonNode *moved = skeleton_find(skeleton, &clip->mChannels[channel]->mNodeName);
            if (moved)
                moved->is_animated = true;
        }
    }
}

static Pose rest_pose(const SourceScene *source, const struct aiNode *node)
{
    struct aiVector3D scale, location;
    struct aiQuaternion rotation;
    aiDecomposeMatrix(&node->mTransformation, &scale, &rotation, &location);
    Quat turn = quat_unit(file_axes_rotation(&source->axes, rotation));
    return (Pose){file_axes_point(&source->axes, location), isfinite(turn.w) ? turn : QUAT_IDENTITY,
                  file_axes_scale(&source->axes, scale)};
}

// `from_joints` has, for each node so far, what takes its space to its joint's.
static void place_node(const SourceScene *source, Skeleton *skeleton, size_t index,
                       Affine *from_joints, Rig *rig)
{
    SkeletonNode *node = &skeleton->nodes.items[index];
    const SkeletonNode *parent = node->parent < 0 ? NULL : &skeleton->nodes.items[node->parent];
    Affine own = file_axes_transform(&source->axes, &node->node->mTransformation);
    Affine above = parent ? from_joints[node->parent] : AFFINE_IDENTITY;
    node->at_rest = parent ? affine_compose(&parent->at_rest, &own) : own;
    node->joint = parent ? parent->joint : JOINT_NONE;
    node->is_joint = node->is_bone || (node->is_animated && node->moves_mesh);
    from_joints[index] = affine_compose(&above, &own);
    if (!node->is_joint)
        return;
    Joint joint = {node->joint, from_joints[index], {{0, 0, 0}, QUAT_IDENTITY, {1, 1, 1}}};
    if (node->is_animated)
        joint = (Joint){node->joint, above, rest_pose(source, node->node)};
    node->joint = (int32_t)rig->joints.count;
    array_push(&rig->joints, joint);
    from_joints[index] = AFFINE_IDENTITY;
}

bool skeleton_build(const SourceScene *source, const MeshPlacements *placements, Skeleton *skeleton,
                    Rig *rig, Error *error)
{
    *skeleton = (Skeleton){0};
    list_nodes(skeleton, source->scene->mRootNode);
    mark_nodes(skeleton, source->scene, placements);
    Affine *from_joints = memory_new(skeleton->nodes.count, sizeof *from_joints);
    for (size_t i = 0; i < skeleton->nodes.count; i++)
        place_node(source, skeleton, i, from_joints, rig);
    free(from_joints);
    return rig->joints.count <= RIG_JOINTS_MAX ||
           error_input(error,
                       "has %zu joints, counting parts that a clip moves, and the limit is %d. "
                       "Export only the bones that deform it",
                       rig->joints.count, RIG_JOINTS_MAX);
}

void skeleton_free(Skeleton *skeleton)
{
    array_free(&skeleton->nodes);
    map_free(&skeleton->by_name);
    map_free(&skeleton->by_node);
}
