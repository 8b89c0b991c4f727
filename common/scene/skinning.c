#include "common/scene/skinning.h"

#include "common/base/shuffle.h"
#include "common/scene/scene.h"

// Of a coordinate, by which rounding to floats may move a vertex out of its bones' boxes.
#define BOUNDS_MARGIN 1e-5

typedef struct SkinVertex {
    float x, y, z;
    Influence influence;
} SkinVertex;

// What posing needs of a mesh, laid out once.
typedef struct Skin {
    Array(SkinVertex) vertices; // one for each of MeshClusters.vertices
    Array(MeshNode) nodes;      // the mesh's, down to its clusters
    Array(Bounds) bone_bounds;  // of the vertices that each bone moves, which may be none
} Skin;

static void copy_nodes(Skin *skin, const Mesh *mesh, const MeshNode *node)
{
    size_t index = skin->nodes.count;
    array_push(&skin->nodes, *node);
    if (node->triangle_count <= CLUSTER_TRIANGLES_MAX) {
        skin->nodes.items[index].second_child = 0;
        return;
    }
    copy_nodes(skin, mesh, node + 1);
    skin->nodes.items[index].second_child = (uint32_t)skin->nodes.count;
    copy_nodes(skin, mesh, &mesh->nodes[node->second_child]);
}

// Clusters number their vertices in order of first use.
static void copy_vertices(Skin *skin, const Mesh *mesh, const Influence *influences)
{
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        for (int corner = 0; corner < 3; corner++) {
            if (mesh->clusters.triangles[i].corners[corner] < skin->vertices.count)
                continue;
            uint32_t original = mesh->triangles[i].corners[corner];
            Vec3 at = mesh->vertices[original];
            array_push(&skin->vertices,
                       (SkinVertex){(float)at.x, (float)at.y, (float)at.z, influences[original]});
        }
    }
}

static void find_bone_bounds(Skin *skin, size_t bone_count)
{
    for (size_t i = 0; i < bone_count; i++)
        array_push(&skin->bone_bounds, BOUNDS_EMPTY);
    array_for_each (vertex, &skin->vertices) {
        for (int i = 0; i < INFLUENCE_BONES; i++) {
            Bounds *bounds = &skin->bone_bounds.items[vertex->influence.bones[i]];
            if (vertex->influence.weights[i] > 0)
                *bounds = bounds_include(*bounds, (Vec3){vertex->x, vertex->y, vertex->z});
        }
    }
}

void mesh_set_rig(Mesh *mesh, Rig *rig, const Influence *influences)
{
    rig->skin = memory_new(1, sizeof *rig->skin);
    copy_nodes(rig->skin, mesh, mesh->nodes);
    copy_vertices(rig->skin, mesh, influences);
    find_bone_bounds(rig->skin, rig->bones.count);
    mesh->rig = memory_copy(rig, sizeof *rig);
    *rig = (Rig){0};
}

void mesh_rig_destroy(const Rig *rig)
{
    if (!rig)
        return;
    array_free(&rig->skin->vertices);
    array_free(&rig->skin->nodes);
    array_free(&rig->skin->bone_bounds);
    free(rig->skin);
    rig_free((Rig *)rig);
    free((Rig *)rig);
}

size_t mesh_rig_bytes(const Rig *rig)
{
    return !rig ? 0
                : ARRAY_BYTES(&rig->joints) + ARRAY_BYTES(&rig->bones) + ARRAY_BYTES(&rig->clips) +
                      ARRAY_BYTES(&rig->channels) + ARRAY_BYTES(&rig->keys) +
                      ARRAY_BYTES(&rig->skin->vertices) + ARRAY_BYTES(&rig->skin->nodes) +
                      ARRAY_BYTES(&rig->skin->bone_bounds);
}

static SkinVector skin_vector(Vec3 v)
{
    return (SkinVector){(float)v.x, (float)v.y, (float)v.z};
}

static Vec3 vec3_of(SkinVector v)
{
    return (Vec3){v[0], v[1], v[2]};
}

static bool is_drawable(const Affine *affine)
{
    return lengths_are_valid(affine->axes.forward) && lengths_are_valid(affine->axes.right) &&
           lengths_are_valid(affine->axes.up) && lengths_are_valid(affine->origin);
}

// A vertex is a weighted mean of where its bones take it, so it stays in the box around theirs.
bool posed_mesh_place_bones(PosedMesh *posed, const Mesh *rest, const Pose *poses, Bounds *bounds)
{
    const Rig *rig = rest->rig;
    array_reserve(&posed->joints, rig->joints.count);
    array_reserve(&posed->bones, rig->bones.count);
    rig_place_joints(rig, poses, posed->joints.items);
    Bounds all = BOUNDS_EMPTY;
    for (size_t i = 0; i < rig->bones.count; i++) {
        const Bone *bone = &rig->bones.items[i];
        Bounds own = rig->skin->bone_bounds.items[i];
        if (own.min.x > own.max.x) {
            posed->bones.items[i] = (BoneMatrix){0};
            continue;
        }
        Affine moved = bone->inverse_bind;
        if (bone->joint != JOINT_NONE)
            moved = affine_compose(&posed->joints.items[bone->joint], &moved);
        if (!is_drawable(&moved))
            return false;
        posed->bones.items[i] =
            (BoneMatrix){skin_vector(moved.axes.forward), skin_vector(moved.axes.right),
                         skin_vector(moved.axes.up), skin_vector(moved.origin)};
        own = affine_bounds(&moved, own);
        all = (Bounds){vec3_min(all.min, own.min), vec3_max(all.max, own.max)};
    }
    double margin = BOUNDS_MARGIN * vec3_length(vec3_max(vec3_abs(all.min), vec3_abs(all.max)));
    *bounds = bounds_around(bounds_centre(all),
                            vec3_add(bounds_half_size(all), (Vec3){margin, margin, margin}));
    return lengths_are_valid(all.min) && lengths_are_valid(all.max);
}

static inline BoneMatrix blend_bones(const BoneMatrix *bones, const Influence *influence)
{
    if (influence->weights[0] == WEIGHT_ONE)
        return bones[influence->bones[0]];
    BoneMatrix sum = {0};
#pragma GCC unroll 4
    for (int i = 0; i < INFLUENCE_BONES; i++) {
        const BoneMatrix *bone = &bones[influence->bones[i]];
        float weight = (float)influence->weights[i] * (1.0f / WEIGHT_ONE);
        sum.x += bone->x * weight;
        sum.y += bone->y * weight;
        sum.z += bone->z * weight;
        sum.origin += bone->origin * weight;
    }
    return sum;
}

// Compilers turn these loops into one instruction each.
static inline SkinVector skin_min(SkinVector a, SkinVector b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] < b[i] ? a[i] : b[i];
    return a;
}

static inline SkinVector skin_max(SkinVector a, SkinVector b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

static Bounds skin_cluster(const BoneMatrix *bones, const SkinVertex *rest, uint32_t count,
                           Vec3 *vertices)
{
    SkinVector low = {INFINITY, INFINITY, INFINITY}, high = -low;
    for (uint32_t i = 0; i < count; i++) {
        BoneMatrix m = blend_bones(bones, &rest[i].influence);
        SkinVector at = m.x * rest[i].x + m.y * rest[i].y + m.z * rest[i].z + m.origin;
        vertices[i] = vec3_of(at);
        low = skin_min(low, at);
        high = skin_max(high, at);
    }
    return (Bounds){vec3_of(low), vec3_of(high)};
}

void posed_mesh_skin(PosedMesh *posed, const Mesh *rest)
{
    const Skin *skin = rest->rig->skin;
    array_reserve(&posed->vertices, skin->vertices.count);
    array_reserve(&posed->nodes, skin->nodes.count);
    MeshNode *nodes = posed->nodes.items;
    // Backward, since children come after their parent.
    for (size_t i = skin->nodes.count; i-- > 0;) {
        MeshNode *node = &nodes[i];
        *node = skin->nodes.items[i];
        if (node->second_child) {
            const Bounds *first = &node[1].bounds, *second = &nodes[node->second_child].bounds;
            node->bounds =
                (Bounds){vec3_min(first->min, second->min), vec3_max(first->max, second->max)};
        } else {
            node->bounds =
                skin_cluster(posed->bones.items, skin->vertices.items + node->first_vertex,
                             node->vertex_count, posed->vertices.items + node->first_vertex);
        }
    }
    Mesh *mesh = &posed->mesh;
    *mesh = *rest;
    mesh->vertices = mesh->clusters.vertices = posed->vertices.items;
    mesh->vertex_count = (uint32_t)skin->vertices.count;
    mesh->triangles = rest->clusters.triangles;
    mesh->nodes = nodes;
    mesh->node_count = (uint32_t)skin->nodes.count;
    mesh->posed_bones = posed->bones.items;
}

static SkinVector skin_cross(SkinVector a, SkinVector b)
{
    SkinVector zxy = a * SHUFFLE(b, b, 1, 2, 0, 3) - SHUFFLE(a, a, 1, 2, 0, 3) * b;
    return SHUFFLE(zxy, zxy, 1, 2, 0, 3);
}

// By the matrix of cofactors, which keeps them square to a surface that a bone has stretched.
void skin_normals(const Mesh *posed, uint32_t triangle, Normal normals[3])
{
    for (int i = 0; i < 3; i++) {
        uint32_t vertex = posed->triangles[triangle].corners[i];
        BoneMatrix m =
            blend_bones(posed->posed_bones, &posed->rig->skin->vertices.items[vertex].influence);
        Normal rest = posed->surfaces[triangle].normals[i];
        SkinVector turned = skin_cross(m.y, m.z) * rest.x + skin_cross(m.z, m.x) * rest.y +
                            skin_cross(m.x, m.y) * rest.z;
        normals[i] = (Normal){turned[0], turned[1], turned[2]};
    }
}

size_t posed_mesh_bytes(const PosedMesh *posed)
{
    return ARRAY_BYTES(&posed->bones) + ARRAY_BYTES(&posed->joints) +
           ARRAY_BYTES(&posed->vertices) + ARRAY_BYTES(&posed->nodes);
}

void posed_mesh_free(PosedMesh *posed)
{
    array_free(&posed->bones);
    array_free(&posed->joints);
    array_free(&posed->vertices);
    array_free(&posed->nodes);
}
