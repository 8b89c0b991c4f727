#include "common/scene/mesh.h"

#include <assert.h>
#include <pthread.h>

#include "common/base/array.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/scene/round_mesh.h"
#include "common/scene/shot_shapes.h"
#include "common/scene/skinning.h"

#define LEAF_TRIANGLES_MAX 8

// Bits 0, 1 and 2 of a corner's index choose its X, Y and Z.
static const Vec3 CUBE_CORNERS[] = {
    {-0.5, -0.5, -0.5}, {0.5, -0.5, -0.5}, {-0.5, 0.5, -0.5}, {0.5, 0.5, -0.5},
    {-0.5, -0.5, 0.5},  {0.5, -0.5, 0.5},  {-0.5, 0.5, 0.5},  {0.5, 0.5, 0.5},
};

static const Triangle BOX_TRIANGLES[] = {
    {{0, 4, 6}}, {{0, 6, 2}}, {{1, 3, 7}}, {{1, 7, 5}}, // -X, +X
    {{0, 1, 5}}, {{0, 5, 4}}, {{2, 6, 7}}, {{2, 7, 3}}, // -Y, +Y
    {{0, 2, 3}}, {{0, 3, 1}}, {{4, 5, 7}}, {{4, 7, 6}}, // -Z, +Z
};

static const Triangle RAMP_TRIANGLES[] = {
    {{0, 5, 7}}, {{0, 7, 2}}, {{1, 3, 7}}, {{1, 7, 5}}, // the slope, +X
    {{0, 2, 3}}, {{0, 3, 1}}, {{0, 1, 5}}, {{2, 7, 3}}, // -Z, the sides
};

static const MeshNode BOX_ROOT = {{{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}}, 0, 12, 0, 0, 8};
static const MeshNode RAMP_ROOT = {{{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}}, 0, 8, 0, 0, 8};

const Mesh MESH_BOX = {"box",
                       CUBE_CORNERS,
                       BOX_TRIANGLES,
                       &BOX_ROOT,
                       8,
                       12,
                       1,
                       .clusters = {CUBE_CORNERS, BOX_TRIANGLES}};
const Mesh MESH_RAMP = {"ramp",
                        CUBE_CORNERS,
                        RAMP_TRIANGLES,
                        &RAMP_ROOT,
                        8,
                        8,
                        1,
                        .clusters = {CUBE_CORNERS, RAMP_TRIANGLES}};

const Mesh *mesh_built_in(const char *name)
{
    if (text_equal(name, MESH_BOX.name))
        return &MESH_BOX;
    if (text_equal(name, PAWN_MESH_NAME))
        return pawn_mesh();
    if (text_equal(name, MESH_RAMP.name))
        return &MESH_RAMP;
    const Mesh *round = round_mesh_find(name);
    return round ? round : shot_mesh_find(name);
}

typedef struct SortedTriangle {
    Triangle triangle;
    uint32_t original_index;
    double key;
} SortedTriangle;

typedef struct Builder {
    const Vec3 *vertices;
    SortedTriangle *triangles;
    Array(MeshNode) nodes;
} Builder;

// A total order, so that the result does not depend on how qsort treats ties.
static int compare_triangles(const void *left, const void *right)
{
    const SortedTriangle *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->original_index > b->original_index) - (a->original_index < b->original_index);
}

static void sort_along_longest_axis(Builder *builder, const MeshNode *node)
{
    Vec3 size = bounds_half_size(node->bounds);
    int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    SortedTriangle *run = builder->triangles + node->first_triangle;
    for (uint32_t i = 0; i < node->triangle_count; i++) {
        run[i].key = 0;
        for (int corner = 0; corner < 3; corner++)
            run[i].key += vec3_axis(builder->vertices[run[i].triangle.corners[corner]], axis);
    }
    qsort(run, node->triangle_count, sizeof *run, compare_triangles);
}

static void build_node(Builder *builder, uint32_t first, uint32_t count)
{
    MeshNode node = {BOUNDS_EMPTY, first, count, 0};
    for (uint32_t i = first; i < first + count; i++)
        for (int corner = 0; corner < 3; corner++)
            node.bounds = bounds_include(
                node.bounds, builder->vertices[builder->triangles[i].triangle.corners[corner]]);
    size_t index = builder->nodes.count;
    array_push(&builder->nodes, node);
    if (count <= LEAF_TRIANGLES_MAX)
        return;
    sort_along_longest_axis(builder, &node);
    build_node(builder, first, count / 2);
    builder->nodes.items[index].second_child = (uint32_t)builder->nodes.count;
    build_node(builder, first + count / 2, count - count / 2);
}

static MeshClusters make_clusters(const Mesh *mesh, MeshNode *nodes)
{
    Array(Vec3) vertices = {0};
    Triangle *triangles = memory_new(mesh->triangle_count, sizeof *triangles);
    uint32_t *copy_ends = memory_new(mesh->vertex_count, sizeof *copy_ends); // 1 + the latest copy
    uint32_t done = 0;
    for (MeshNode *node = nodes; node < nodes + mesh->node_count; node++) {
        if (node->first_triangle < done || node->triangle_count > CLUSTER_TRIANGLES_MAX)
            continue;
        node->first_vertex = (uint32_t)vertices.count;
        for (; done < node->first_triangle + node->triangle_count; done++) {
            for (int corner = 0; corner < 3; corner++) {
                uint32_t original = mesh->triangles[done].corners[corner];
                if (copy_ends[original] <= node->first_vertex) {
                    array_push(&vertices, mesh->vertices[original]);
                    copy_ends[original] = (uint32_t)vertices.count;
                }
                triangles[done].corners[corner] = copy_ends[original] - 1;
            }
        }
        node->vertex_count = (uint32_t)vertices.count - node->first_vertex;
    }
    free(copy_ends);
    return (MeshClusters){vertices.items, triangles};
}

static uint64_t hash_shape(const Vec3 *vertices, const Triangle *triangles, uint32_t triangle_count)
{
    Hasher hasher = {0};
    for (uint32_t i = 0; i < triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            hasher_add_vec3(&hasher, vertices[triangles[i].corners[corner]]);
    return hasher_finish(&hasher);
}

Mesh *mesh_create_from_parts(const char *name, const MeshParts *parts)
{
    uint32_t count = parts->triangle_count;
    assert(count > 0);
    Builder builder = {parts->vertices, memory_new(count, sizeof(SortedTriangle)), {0}};
    for (uint32_t i = 0; i < count; i++)
        builder.triangles[i] = (SortedTriangle){parts->triangles[i], i, 0};
    build_node(&builder, 0, count);

    Triangle *triangles = memory_new(count, sizeof *triangles);
    Surface *surfaces = parts->surfaces ? memory_new(count, sizeof *surfaces) : NULL;
    CornerColors *colors = parts->colors ? memory_new(count, sizeof *colors) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (colors)
            colors[i] = parts->colors[builder.triangles[i].original_index];
        triangles[i] = builder.triangles[i].triangle;
        if (surfaces)
            surfaces[i] = parts->surfaces[builder.triangles[i].original_index];
    }
    free(builder.triangles);

    Mesh mesh = {
        .name = text_duplicate(name),
        .vertices = memory_copy(parts->vertices, parts->vertex_count * sizeof(Vec3)),
        .triangles = triangles,
        .nodes = builder.nodes.items,
        .vertex_count = parts->vertex_count,
        .triangle_count = count,
        .node_count = (uint32_t)builder.nodes.count,
        .shape_hash = hash_shape(parts->vertices, parts->triangles, count),
        .surfaces = surfaces,
        .material_count = parts->material_count,
        .colors = colors,
    };
    if (parts->material_count > 0)
        mesh.materials = memory_copy(parts->materials, mesh.material_count * sizeof(MeshMaterial));
    mesh.clusters = make_clusters(&mesh, builder.nodes.items);
    return memory_copy(&mesh, sizeof mesh);
}

Mesh *mesh_create(const char *name, const Vec3 *vertices, uint32_t vertex_count,
                  const Triangle *triangles, uint32_t triangle_count)
{
    MeshParts parts = {vertices, triangles, .vertex_count = vertex_count, triangle_count};
    return mesh_create_from_parts(name, &parts);
}

void mesh_destroy(Mesh *mesh)
{
    free((void *)mesh->name);
    free((void *)mesh->vertices);
    free((void *)mesh->triangles);
    free((void *)mesh->nodes);
    free((void *)mesh->surfaces);
    free((void *)mesh->colors);
    free((void *)mesh->materials);
    free((void *)mesh->clusters.vertices);
    free((void *)mesh->clusters.triangles);
    mesh_rig_destroy(mesh->rig);
    free(mesh);
}

#define SIDES 12
#define VISOR_SIDES 2 // to the left of ahead, and again to the right
#define VISOR_RING 2  // its upper edge

static const Vec3 SIZE_CM = {68, 68, 192};

// From the top down. The visor's band surrounds the eye, which is at 64.
static const struct {
    double height_cm, latitude_deg;
} RINGS[] = {{96, 90}, {89.8, 55}, {76.3, 25}, {54, 0}, {-62, 0}, {-86, -45}, {-96, -90}};

// The actor's colour tints them.
static const MeshMaterial SUIT_AND_VISOR[] = {{{255, 255, 255}}, {{36, 40, 48}}};

typedef struct Lathe {
    Vec3 vertices[COUNT_OF(RINGS) * SIDES];
    Normal normals[COUNT_OF(RINGS) * SIDES];
    Array(Triangle) triangles;
    Array(Surface) surfaces;
} Lathe;

static Mesh *mesh;

static uint32_t vertex_at(size_t ring, size_t side)
{
    bool is_pole = ring == 0 || ring == COUNT_OF(RINGS) - 1;
    return (uint32_t)(ring * SIDES + (is_pole ? 0 : side % SIDES));
}

static void place_vertices(Lathe *lathe)
{
    for (size_t i = 0; i < COUNT_OF(lathe->vertices); i++) {
        size_t ring = i / SIDES;
        Vec3 outward =
            basis_from_view(RINGS[ring].latitude_deg, 360.0 / SIDES * (double)(i % SIDES)).forward;
        lathe->vertices[i] =
            (Vec3){outward.x / 2, outward.y / 2, RINGS[ring].height_cm / SIZE_CM.z};
        Vec3 normal = vec3_mul(outward, SIZE_CM);
        lathe->normals[i] = (Normal){(float)normal.x, (float)normal.y, (float)normal.z};
    }
}

static void add_triangle(Lathe *lathe, uint32_t a, uint32_t b, uint32_t c, bool is_visor)
{
    if (a == b || b == c || c == a) // at a pole
        return;
    const Normal *normals = lathe->normals;
    array_push(&lathe->triangles, (Triangle){{a, b, c}});
    array_push(&lathe->surfaces,
               (Surface){.normals = {normals[a], normals[b], normals[c]}, .material = is_visor});
}

static void make_mesh(void)
{
    Lathe lathe = {0};
    place_vertices(&lathe);
    for (size_t ring = 0; ring + 1 < COUNT_OF(RINGS); ring++) {
        for (size_t side = 0; side < SIDES; side++) {
            bool is_visor =
                ring == VISOR_RING && (side + VISOR_SIDES) % SIDES < 2 * (size_t)VISOR_SIDES;
            uint32_t above = vertex_at(ring, side), below = vertex_at(ring + 1, side + 1);
            add_triangle(&lathe, above, vertex_at(ring + 1, side), below, is_visor);
            add_triangle(&lathe, above, below, vertex_at(ring, side + 1), is_visor);
        }
    }
    mesh = mesh_create_from_parts(
        PAWN_MESH_NAME, &(MeshParts){lathe.vertices, lathe.triangles.items, lathe.surfaces.items,
                                     SUIT_AND_VISOR, COUNT_OF(lathe.vertices),
                                     (uint32_t)lathe.triangles.count, COUNT_OF(SUIT_AND_VISOR)});
    mesh->shape_hash = 0;
    array_free(&lathe.triangles);
    array_free(&lathe.surfaces);
}

const Mesh *pawn_mesh(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_mesh);
    return mesh;
}
