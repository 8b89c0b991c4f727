// Linear blend skinning. It makes a posed copy of a rigged mesh, which is drawn like any other.
#pragma once

#include "common/scene/mesh.h"
#include "common/scene/rig.h"

// Gives the mesh the rig, whose arrays it takes over. There is an influence for each of the mesh's
// vertices, and every index is valid.
void mesh_set_rig(Mesh *mesh, Rig *rig, const Influence *influences);
// For mesh_destroy. It takes NULL.
void mesh_rig_destroy(const Rig *rig);
size_t mesh_rig_bytes(const Rig *rig);

// X, Y, Z and 0.
typedef float SkinVector __attribute__((vector_size(16)));

// Takes the mesh's vertices to where a bone has moved them.
typedef struct BoneMatrix {
    SkinVector x, y, z, origin;
} BoneMatrix;

// Memory for one pose of one mesh, which may be used again for another. A zeroed one is empty.
typedef struct PosedMesh {
    // It has the triangles of the rest mesh, in the same order. Its hierarchy ends at the clusters.
    Mesh mesh;
    Array(BoneMatrix) bones;
    Array(Affine) joints;
    Array(Vec3) vertices;
    Array(MeshNode) nodes;
} PosedMesh;

// The cheap first step, which takes a pose for each joint. It gives a box that will hold every
// vertex. Returns false if the pose reaches beyond any world, and so cannot be drawn.
bool posed_mesh_place_bones(PosedMesh *posed, const Mesh *rest, const Pose *poses, Bounds *bounds);
// The second step, which sets `mesh`. That borrows from the rest mesh.
void posed_mesh_skin(PosedMesh *posed, const Mesh *rest);

size_t posed_mesh_bytes(const PosedMesh *posed);
void posed_mesh_free(PosedMesh *posed);

void skin_normals(const Mesh *posed, uint32_t triangle, Normal normals[3]);

// The normals of one of the mesh's surfaces. A posed mesh works them out only when asked, in
// `scratch`, since few of its triangles end up in an image.
static inline const Normal *mesh_normals(const Mesh *mesh, const Surface *surface,
                                         Normal scratch[3])
{
    if (!mesh->posed_bones || !mesh->surfaces)
        return surface->normals;
    skin_normals(mesh, (uint32_t)(surface - mesh->surfaces), scratch);
    return scratch;
}
