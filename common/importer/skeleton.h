// Turns assimp's nodes into a rig's joints. A node becomes one if a skin is bound to it, or if a
// clip moves it and so moves a mesh. The transforms of the others are folded into the joints'.
#pragma once

#include "common/base/map.h"
#include "common/importer/geometry.h"
#include "common/scene/rig.h"

typedef struct SkeletonNode {
    const struct aiNode *node;
    int32_t parent; // among the nodes, or -1
    bool is_bone, is_animated, moves_mesh;
    int32_t joint; // its own, or else the nearest above it, or JOINT_NONE
    bool is_joint;
    Affine at_rest; // to the mesh's space
} SkeletonNode;

typedef struct Skeleton {
    Array(SkeletonNode) nodes; // parents first
    Map by_name, by_node;
} Skeleton;

// Adds the joints to the rig, which may leave it with none. Fails if there are too many. Free the
// skeleton even then.
bool skeleton_build(const SourceScene *source, const MeshPlacements *placements, Skeleton *skeleton,
                    Rig *rig, Error *error);
void skeleton_free(Skeleton *skeleton);

// NULL if no node has the name.
SkeletonNode *skeleton_find(const Skeleton *skeleton, const struct aiString *name);
SkeletonNode *skeleton_node_of(const Skeleton *skeleton, const struct aiNode *node);
