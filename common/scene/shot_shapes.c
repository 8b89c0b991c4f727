#include "common/scene/shot_shapes.h"

#include <pthread.h>

#include "common/base/text.h"

#define SPIKES 14 // toward the faces and the corners of a cube
#define SPIKE_SIDES 4
#define SPIKE_BASE_RADIUS 0.17
#define MARK_SIDES 7
// Per centimetre ahead.
#define FLASH_RIGHT 0.22
#define FLASH_DOWN 0.24

typedef struct Cones {
    Vec3 vertices[SPIKES * (SPIKE_SIDES + 1)];
    Triangle triangles[SPIKES * SPIKE_SIDES];
    uint32_t vertex_count, triangle_count;
} Cones;

static Mesh *flash_mesh, *mark_mesh;

// It is open at its base, which is around the origin.
static void add_cone(Cones *cones, Vec3 direction, uint32_t sides, double radius)
{
    Basis axes = basis_from_quat(pose_facing((Vec3){0, 0, 0}, direction).rotation);
    uint32_t tip = cones->vertex_count++;
    cones->vertices[tip] = vec3_scale(axes.forward, 0.5);
    for (uint32_t i = 0; i < sides; i++) {
        SinCos around = sin_cos_deg(360.0 * i / sides);
        cones->vertices[cones->vertex_count++] =
            basis_to_world(&axes, (Vec3){0, radius * around.cos, radius * around.sin});
        cones->triangles[cones->triangle_count++] =
            (Triangle){{tip, tip + 1 + i, tip + 1 + (i + 1) % sides}};
    }
}

static Mesh *create(const char *name, const Cones *cones)
{
    Mesh *mesh = mesh_create(name, cones->vertices, cones->vertex_count, cones->triangles,
                             cones->triangle_count);
    mesh->shape_hash = 0;
    return mesh;
}

static void create_meshes(void)
{
    Cones star = {0}, disc = {0};
    for (int x = -1; x <= 1; x++)
        for (int y = -1; y <= 1; y++)
            for (int z = -1; z <= 1; z++)
                if ((abs(x) + abs(y) + abs(z)) % 2)
                    add_cone(&star, (Vec3){x, y, z}, SPIKE_SIDES, SPIKE_BASE_RADIUS);
    add_cone(&disc, (Vec3){1, 0, 0}, MARK_SIDES, 0.5);
    flash_mesh = create(SHOT_FLASH_NAME, &star);
    mark_mesh = create(SHOT_MARK_NAME, &disc);
}

static void create_meshes_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_meshes);
}

const Mesh *shot_flash_mesh(void)
{
    create_meshes_once();
    return flash_mesh;
}

const Mesh *shot_mark_mesh(void)
{
    create_meshes_once();
    return mark_mesh;
}

const Mesh *shot_mesh_find(const char *name)
{
    if (text_equal(name, SHOT_FLASH_NAME))
        return shot_flash_mesh();
    return text_equal(name, SHOT_MARK_NAME) ? shot_mark_mesh() : NULL;
}

Vec3 flash_offset_cm(Camera eye, double distance_cm)
{
    Basis axes = basis_from_view(eye.pitch_deg, eye.yaw_deg);
    return basis_to_world(&axes, vec3_scale((Vec3){1, FLASH_RIGHT, -FLASH_DOWN}, distance_cm));
}

Pose flash_pose(Camera eye, int32_t distance_cm)
{
    if (distance_cm == 0)
        return (Pose){.rotation = QUAT_IDENTITY};
    // Whole numbers take the fewest bytes to store.
    Vec3 at_cm =
        vec3_round_to_grid(vec3_add(eye.position_cm, flash_offset_cm(eye, distance_cm)), 1);
    double scale = (double)distance_cm / FLASH_DISTANCE_MAX_CM;
    return (Pose){at_cm, QUAT_IDENTITY, {scale, scale, scale}};
}
