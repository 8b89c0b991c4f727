// Turns assimp's nodes and meshes into a model's triangles.
#pragma once

#include "common/asset/model.h"
#include "common/importer/source_scene.h"

// One of a node's meshes, which has at least one triangle.
typedef struct MeshPlacement {
    const struct aiNode *node;
    uint32_t mesh;    // an index into the scene's
    Affine transform; // of the node and all above it
} MeshPlacement;

typedef Array(MeshPlacement) MeshPlacements;

// Lists them with parents before their children. Fails if there are no triangles or too many, or if
// one is out of range.
bool geometry_find_placements(const SourceScene *source, MeshPlacements *placements, Error *error);

// Appends all vertices of that mesh, in their order and in the world's axes, and its triangles.
// The materials must have been converted.
void geometry_append_mesh(const SourceScene *source, uint32_t index, Model *model);

// Appends each mesh once, with an instance for each placement.
void geometry_append_static(const SourceScene *source, const MeshPlacements *placements,
                            Model *model);
