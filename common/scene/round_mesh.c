#include "common/scene/round_mesh.h"

#include <pthread.h>

#include "common/base/array.h"
#include "common/base/text.h"

#define CAPSULE_NAME_PREFIX "capsule_"
// Along an edge of the cube that a sphere is projected from.
#define CELLS 6
#define SIDES (4 * CELLS)

typedef struct Corner {
    Vec3 point, normal;
} Corner;

typedef struct RoundBuilder {
    Array(Vec3) vertices;
    Array(Triangle) triangles;
    Array(Surface) surfaces;
} RoundBuilder;

static uint32_t add_vertex(RoundBuilder *builder, Vec3 point)
{
    array_for_each (known, &builder->vertices)
        if (known->x == point.x && known->y == point.y && known->z == point.z)
            return (uint32_t)(known - builder->vertices.items);
    array_push(&builder->vertices, vec3_without_negative_zero(point));
    return (uint32_t)builder->vertices.count - 1;
}

// Winds it to face away from the origin, and leaves it out if it has no area.
static void add_triangle(RoundBuilder *builder, Corner a, Corner b, Corner c)
{
    double outward =
        vec3_dot(vec3_cross(vec3_sub(b.point, a.point), vec3_sub(c.point, a.point)), a.point);
    if (outward == 0)
        return;
    const Corner corners[] = {a, outward > 0 ? b : c, outward > 0 ? c : b};
    Triangle triangle;
    Surface surface = {0};
    for (int i = 0; i < 3; i++) {
        Vec3 normal = corners[i].normal;
        triangle.corners[i] = add_vertex(builder, corners[i].point);
        surface.normals[i] = (Normal){(float)normal.x, (float)normal.y, (float)normal.z};
    }
    array_push(&builder->triangles, triangle);
    array_push(&builder->surfaces, surface);
}

// Splits it along the diagonal that keeps the mesh convex.
static void add_quad(RoundBuilder *builder, const Corner quad[4])
{
    Vec3 a = quad[0].point;
    Vec3 normal = vec3_cross(vec3_sub(quad[1].point, a), vec3_sub(quad[2].point, a));
    int first = vec3_dot(normal, a) * vec3_dot(normal, vec3_sub(quad[3].point, a)) > 0;
    add_triangle(builder, quad[first], quad[first + 1], quad[first + 2]);
    add_triangle(builder, quad[first], quad[first + 2], quad[(first + 3) % 4]);
}

static double cube_coordinate(int line)
{
    SinCos angle = sin_cos_deg(90.0 * line / CELLS - 45);
    return angle.sin / angle.cos;
}

// Of a point of the grid on the cube. Z has one more line, since the equator is there twice.
static Corner capsule_corner(const int lines[3], double ends)
{
    bool is_upper = lines[2] > CELLS / 2;
    Vec3 outward = vec3_unit((Vec3){cube_coordinate(lines[0]), cube_coordinate(lines[1]),
                                    cube_coordinate(lines[2] - is_upper)});
    double z = outward.z * ends + (is_upper ? 1 - ends : ends - 1);
    return (Corner){{outward.x / 2, outward.y / 2, z / 2},
                    {outward.x, outward.y, outward.z / ends}};
}

// A cube sphere, because a texture is laid on by the sides of a cube, and its seams then follow
// edges. `ends` is the share of the height that is round.
static void add_capsule(RoundBuilder *builder, double ends)
{
    const int cells[] = {CELLS, CELLS, CELLS + 1};
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, across = (axis + 1) % 3, along = (axis + 2) % 3;
        for (int cell = 0; cell < cells[across] * cells[along]; cell++) {
            int column = cell % cells[across], row = cell / cells[across];
            Corner quad[4];
            for (int i = 0; i < 4; i++) {
                int lines[3];
                lines[axis] = face % 2 * cells[axis];
                lines[across] = column + (i == 1 || i == 2);
                lines[along] = row + (i >= 2);
                quad[i] = capsule_corner(lines, ends);
            }
            add_quad(builder, quad);
        }
    }
}

static Corner rim_corner(int side, double z)
{
    SinCos angle = sin_cos_deg(360.0 / SIDES * (side % SIDES));
    return (Corner){{angle.cos / 2, angle.sin / 2, z}, {angle.cos, angle.sin, 0}};
}

static void add_cylinder(RoundBuilder *builder)
{
    for (int side = 0; side < SIDES; side++) {
        for (int end = 0; end < 2; end++) {
            double z = end - 0.5;
            Corner a = rim_corner(side, z), b = rim_corner(side + 1, z);
            add_triangle(builder, a, b, rim_corner(side + end, -z));
            add_triangle(builder, (Corner){a.point}, (Corner){b.point}, (Corner){{0, 0, z}});
        }
    }
}

static Mesh *create(MeshShape shape, int steps)
{
    RoundBuilder builder = {0};
    char name[32];
    if (shape == SHAPE_CAPSULE)
        TEXT_FORMAT(name, CAPSULE_NAME_PREFIX "%d", steps);
    else
        TEXT_COPY(name, shape == SHAPE_SPHERE ? "sphere" : "cylinder");
    double ends = (double)steps / CAPSULE_MESH_STEPS;
    if (shape == SHAPE_CYLINDER)
        add_cylinder(&builder);
    else
        add_capsule(&builder, ends);
    Mesh *mesh = mesh_create_from_parts(
        name, &(MeshParts){builder.vertices.items, builder.triangles.items, builder.surfaces.items,
                           .vertex_count = (uint32_t)builder.vertices.count,
                           (uint32_t)builder.triangles.count});
    mesh->shape_hash = 0;
    mesh->shape = shape;
    mesh->round_share = ends;
    array_free(&builder.vertices);
    array_free(&builder.triangles);
    array_free(&builder.surfaces);
    return mesh;
}

static const Mesh *create_once(Mesh **kept, MeshShape shape, int steps)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (!*kept)
        *kept = create(shape, steps);
    pthread_mutex_unlock(&mutex);
    return *kept;
}

const Mesh *round_mesh_sphere(void)
{
    static Mesh *sphere;
    return create_once(&sphere, SHAPE_SPHERE, CAPSULE_MESH_STEPS);
}

const Mesh *round_mesh_cylinder(void)
{
    static Mesh *cylinder;
    return create_once(&cylinder, SHAPE_CYLINDER, 0);
}

static const Mesh *capsule_of_steps(int steps)
{
    static Mesh *capsules[CAPSULE_MESH_STEPS];
    return create_once(&capsules[steps - 1], SHAPE_CAPSULE, steps);
}

const Mesh *round_mesh_capsule(double radius_cm, double height_cm)
{
    double steps = floor(2 * radius_cm / height_cm * CAPSULE_MESH_STEPS + 0.5);
    return capsule_of_steps((int)clamp(steps, 1, CAPSULE_MESH_STEPS));
}

const Mesh *round_mesh_find(const char *name)
{
    if (text_equal(name, "sphere"))
        return round_mesh_sphere();
    if (text_equal(name, "cylinder"))
        return round_mesh_cylinder();
    size_t prefix_length = strlen(CAPSULE_NAME_PREFIX);
    if (strncmp(name, CAPSULE_NAME_PREFIX, prefix_length) != 0)
        return NULL;
    long steps = strtol(name + prefix_length, NULL, 10);
    const Mesh *mesh =
        steps >= 1 && steps <= CAPSULE_MESH_STEPS ? capsule_of_steps((int)steps) : NULL;
    return mesh && text_equal(name, mesh->name) ? mesh : NULL;
}

bool round_mesh_contains(const Mesh *mesh, Vec3 point)
{
    if (mesh->shape == SHAPE_TRIANGLES || fabs(point.z) > 0.5)
        return false;
    double into_end = fabs(point.z) - (1 - mesh->round_share) / 2;
    point.z = into_end > 0 ? into_end / mesh->round_share : 0;
    return vec3_length(point) <= 0.5;
}
