#include "common/scene/pawn_mesh.h"

#include <pthread.h>

#include "common/base/array.h"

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
