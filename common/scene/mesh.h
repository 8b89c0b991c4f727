// Triangle meshes, each with a bounding volume hierarchy. Every shape is one, so that collision
// and drawing have a single general case. A mesh never changes, and many actors may share it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/maths.h"
#include "common/scene/texture.h"

// Deep enough for any mesh, because the hierarchy is balanced.
#define MESH_DEPTH_MAX 40
#define CLUSTER_TRIANGLES_MAX 64

// Clockwise from the front, so that cross(b - a, c - a) points outward.
typedef struct Triangle {
    uint32_t corners[3];
} Triangle;

// A texture spans 0 to 1, and repeats beyond. V = 0 is its top row.
typedef struct Uv {
    float u, v;
} Uv;

// Of any length.
typedef struct Normal {
    float x, y, z;
} Normal;

// How one triangle looks. The arrays follow its corners.
typedef struct Surface {
    Uv uvs[3];
    Normal normals[3]; // all zero: it is shaded flat
    uint16_t material; // an index into the mesh's materials, if it has any
    bool has_uvs;
} Surface;

typedef struct MeshMaterial {
    Color color;
    const Texture *texture; // borrowed, or NULL. The colour tints it.
    Color emissive;
    const Texture *emissive_texture; // borrowed, or NULL. `emissive` tints it.
    uint8_t alpha_cutoff;            // texels with less alpha are holes; 0 in an opaque material
    bool clamps;                     // its textures' edges carry on outward, and do not repeat
} MeshMaterial;

// The vertex colours of one triangle, which tint its material.
typedef struct CornerColors {
    Color corners[3];
} CornerColors;

// Covers a run of the mesh's triangles. An inner node's children are the node after it and
// `second_child`.
typedef struct MeshNode {
    Bounds bounds;
    uint32_t first_triangle, triangle_count;
    uint32_t second_child;               // 0 in a leaf
    uint32_t first_vertex, vertex_count; // only of a cluster: its run of MeshClusters.vertices
} MeshNode;

// The same triangles again, laid out for drawing. A cluster is a highest node with at most
// CLUSTER_TRIANGLES_MAX triangles, and has its own copy of their vertices, side by side.
typedef struct MeshClusters {
    const Vec3 *vertices;
    const Triangle *triangles;
} MeshClusters;

// What a mesh of round_mesh.h approximates.
typedef enum MeshShape {
    SHAPE_TRIANGLES, // any other mesh
    SHAPE_SPHERE,
    SHAPE_CAPSULE,
    SHAPE_CYLINDER,
} MeshShape;

typedef struct Mesh {
    const char *name; // how a scene refers to it
    const Vec3 *vertices;
    const Triangle *triangles;
    const MeshNode *nodes; // the root is first
    uint32_t vertex_count, triangle_count, node_count;
    uint64_t shape_hash;     // of the triangles; 0 in a built-in mesh, whose name says it all
    const Surface *surfaces; // one for each triangle, or NULL
    const MeshMaterial *materials;
    uint32_t material_count;
    MeshClusters clusters;
    MeshShape shape;
    double round_share;         // of its height, that a round mesh's two ends take: 1 in a sphere
    const CornerColors *colors; // one for each triangle, or NULL
    const struct Rig *rig;      // its joints and clips, or NULL. The vertices are its rest pose.
    const struct BoneMatrix
        *posed_bones; // only of a posed copy. Read its normals with mesh_normals.
} Mesh;

// What a mesh is made from. There is at least one triangle, every index is valid, and every number
// is finite.
typedef struct MeshParts {
    const Vec3 *vertices;
    const Triangle *triangles;
    const Surface *surfaces; // one for each triangle, or NULL
    const MeshMaterial *materials;
    uint32_t vertex_count, triangle_count, material_count;
    const CornerColors *colors; // one for each triangle, or NULL
} MeshParts;

// Both fill the cube from -0.5 to 0.5. The ramp rises toward +X.
extern const Mesh MESH_BOX, MESH_RAMP;

// Returns NULL if no built-in mesh has the name.
const Mesh *mesh_built_in(const char *name);

// Copies everything but the textures, and reorders the triangles.
Mesh *mesh_create_from_parts(const char *name, const MeshParts *parts);
// The same, for a bare shape.
Mesh *mesh_create(const char *name, const Vec3 *vertices, uint32_t vertex_count,
                  const Triangle *triangles, uint32_t triangle_count);
void mesh_destroy(Mesh *mesh);

// A walk over the hierarchy, in which the caller decides which nodes to enter:
//
//     for (MeshWalk walk = mesh_walk(mesh); (node = mesh_walk_next(&walk));)
//         if (is_of_interest(node->bounds) && !mesh_walk_enter(&walk, node))
//             visit the leaf's triangles
typedef struct MeshWalk {
    const MeshNode *nodes;
    int depth;
    uint32_t stack[MESH_DEPTH_MAX];
} MeshWalk;

static inline MeshWalk mesh_walk(const Mesh *mesh)
{
    return (MeshWalk){.nodes = mesh->nodes, .depth = 1};
}

static inline const MeshNode *mesh_walk_next(MeshWalk *walk)
{
    return walk->depth > 0 ? &walk->nodes[walk->stack[--walk->depth]] : NULL;
}

// Queues the node's children. Returns false for a leaf.
static inline bool mesh_walk_enter(MeshWalk *walk, const MeshNode *node)
{
    if (!node->second_child)
        return false;
    walk->stack[walk->depth++] = node->second_child;
    walk->stack[walk->depth++] = (uint32_t)(node - walk->nodes) + 1;
    return true;
}

// The built-in mesh `pawn`: a capsule with a dark visor toward +X.

#define PAWN_MESH_NAME "pawn"

// It fills the cube from -0.5 to 0.5, and its ends are round once it has a pawn's size. It is made
// on first use, from any thread, and kept for good.
const Mesh *pawn_mesh(void);
