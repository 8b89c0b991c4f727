// The figure's shape: tubes through upright stacks of elliptical rings, with its arms hanging.
#include "common/scene/figure.h"

#include <pthread.h>

#include "common/scene/skinning.h"

#define KNEE_CM (FIGURE_HIP_HEIGHT_CM - FIGURE_SHIN_CM)
#define ANKLE_CM (KNEE_CM - FIGURE_SHIN_CM)
#define SHOULDER_SIDE_CM 26.0
#define VISOR_SIDES 2 // to the left of ahead, and again to the right

enum {
    SUIT,
    TROUSERS,
    TRIM,
    VISOR // only toward the front of its band
};

// The actor's colour tints them.
static const MeshMaterial MATERIALS[] = {
    [SUIT] = {{255, 255, 255}},
    [TROUSERS] = {{196, 196, 204}},
    [TRIM] = {{92, 96, 108}},
    [VISOR] = {{28, 32, 40}},
};

// Those of the middle and of the left side, in the figure's space.
static const struct {
    int32_t parent;
    Vec3 at_cm;
} JOINTS[] = {
    [FIGURE_PELVIS] = {JOINT_NONE, {0, 0, 0}},
    [FIGURE_CHEST] = {FIGURE_PELVIS, {0, 0, 10}},
    [FIGURE_HEAD] = {FIGURE_CHEST, {0, 0, 62}},
    [FIGURE_SHOULDER] = {FIGURE_CHEST, {0, -SHOULDER_SIDE_CM, 43}},
    [FIGURE_ELBOW] = {FIGURE_SHOULDER, {0, -SHOULDER_SIDE_CM, 16}},
    [FIGURE_HIP] = {FIGURE_PELVIS, {0, -FIGURE_HIP_SIDE_CM, FIGURE_HIP_HEIGHT_CM}},
    [FIGURE_KNEE] = {FIGURE_HIP, {0, -FIGURE_HIP_SIDE_CM, KNEE_CM}},
    [FIGURE_ANKLE] = {FIGURE_KNEE, {0, -FIGURE_HIP_SIDE_CM, ANKLE_CM}},
};

// A ring with no size closes its tube.
typedef struct Ring {
    double height_cm, forward_cm, half_depth_cm, half_width_cm;
    FigureJoint joint;
    uint16_t material; // of the band below it
    bool bends;        // it follows the joint's parent as much as the joint
} Ring;

// Each from the top down. The visor surrounds the eye, which is at 64.
static const Ring HEAD[] = {
    {91, 0, 0, 0, FIGURE_HEAD},           {86, 0, 12.5, 11.5, FIGURE_HEAD},
    {74, 1, 18, 16, FIGURE_HEAD, VISOR},  {60, 2, 17, 15, FIGURE_HEAD},
    {54, 2, 11, 10.5, FIGURE_HEAD, TRIM}, {48, 0, 6, 7, FIGURE_CHEST},
};
static const Ring TORSO[] = {
    {54, 0, 0, 0, FIGURE_CHEST},
    {49, 0, 11, 22, FIGURE_CHEST},
    {34, 1, 16, 23, FIGURE_CHEST},
    {10, 0, 12.5, 17.5, FIGURE_CHEST, TRIM, true},
    {3, 0, 13, 19, FIGURE_PELVIS, TROUSERS},
    {-11, 0, 13.5, 21.5, FIGURE_PELVIS, TROUSERS},
    {-20, 0, 0, 0, FIGURE_PELVIS},
};
static const Ring BACKPACK[] = {
    {48, -14, 0, 0, FIGURE_CHEST, TRIM},
    {45, -16, 11, 18, FIGURE_CHEST, TRIM},
    {19, -15, 11, 16, FIGURE_CHEST, TRIM},
    {17, -12, 0, 0, FIGURE_CHEST},
};
static const Ring ARM[] = {
    {52, 0, 0, 0, FIGURE_SHOULDER},
    {45, 0, 9, 9, FIGURE_SHOULDER},
    {16, 0, 8, 6.5, FIGURE_ELBOW, SUIT, true},
    {-6, 0, 5, 5, FIGURE_ELBOW, TRIM},
    {-14, 0, 7, 6, FIGURE_ELBOW, TRIM},
    {-21, 0, 0, 0, FIGURE_ELBOW},
};
static const Ring LEG[] = {
    {-4, 0, 11.5, 10.5, FIGURE_HIP, TROUSERS, true},
    {KNEE_CM, 1, 10.5, 9, FIGURE_KNEE, TROUSERS, true},
    {-74, 0, 7.5, 7.5, FIGURE_KNEE, TRIM},
    {-87, 1, 8.5, 7.5, FIGURE_ANKLE, TRIM},
    {-96, 5, 17, 9, FIGURE_ANKLE, TRIM},
    {-96, 5, 0, 0, FIGURE_ANKLE},
};

typedef struct Tube {
    const Ring *rings;
    uint32_t ring_count, sides;
    double side_cm;   // to the right; a limb's is that of the left one
    double first_deg; // where a ring's first corner is
} Tube;

static const Tube TUBES[] = {
    {HEAD, COUNT_OF(HEAD), 10},
    {TORSO, COUNT_OF(TORSO), 8, 0, 22.5},
    {BACKPACK, COUNT_OF(BACKPACK), 4, 0, 45},
    {ARM, COUNT_OF(ARM), 5, -SHOULDER_SIDE_CM},
    {LEG, COUNT_OF(LEG), 6, -FIGURE_HIP_SIDE_CM, 30},
};

typedef struct Builder {
    Rig rig;
    Array(Vec3) vertices;
    Array(Influence) influences;
    Array(Triangle) triangles;
    Array(Surface) surfaces;
} Builder;

static Mesh *mesh;

static int32_t joint_on_side(int32_t joint, bool is_right)
{
    return is_right && joint >= FIGURE_SHOULDER ? joint + FIGURE_RIGHT : joint;
}

static Affine scaling(Vec3 scale, Vec3 origin)
{
    return (Affine){{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}}, origin};
}

// Each joint has one bone, with its own number.
static void add_joint(Rig *rig, int32_t left_joint, bool is_right)
{
    Vec3 mirror = {1, is_right ? -1 : 1, 1};
    int32_t parent = JOINTS[left_joint].parent;
    Vec3 at_cm = vec3_mul(JOINTS[left_joint].at_cm, mirror);
    Joint joint = {
        joint_on_side(parent, is_right), AFFINE_IDENTITY, {at_cm, QUAT_IDENTITY, {1, 1, 1}}};
    if (parent == JOINT_NONE)
        joint.offset = scaling(vec3_div((Vec3){1, 1, 1}, FIGURE_SIZE_CM), (Vec3){0, 0, 0});
    else
        joint.rest.location_cm = vec3_sub(at_cm, vec3_mul(JOINTS[parent].at_cm, mirror));
    array_push(&rig->bones,
               (Bone){(int32_t)rig->joints.count, scaling(FIGURE_SIZE_CM, vec3_scale(at_cm, -1))});
    array_push(&rig->joints, joint);
}

static void add_ring(Builder *builder, const Tube *tube, const Ring *ring, bool is_right)
{
    int32_t joint = joint_on_side(ring->joint, is_right);
    Influence influence = {{(uint16_t)joint}, {WEIGHT_ONE}};
    if (ring->bends)
        influence =
            (Influence){{(uint16_t)joint, (uint16_t)builder->rig.joints.items[joint].parent},
                        {WEIGHT_ONE / 2, WEIGHT_ONE / 2}};
    for (uint32_t side = 0; side < tube->sides; side++) {
        SinCos around = sin_cos_deg(tube->first_deg + 360.0 * side / tube->sides);
        Vec3 at_cm = {ring->forward_cm + ring->half_depth_cm * around.cos,
                      (is_right ? -1 : 1) * tube->side_cm + ring->half_width_cm * around.sin,
                      ring->height_cm};
        array_push(&builder->vertices, vec3_div(at_cm, FIGURE_SIZE_CM));
        array_push(&builder->influences, influence);
    }
}

typedef struct Corner {
    uint32_t ring, side;
} Corner;

// An actor's texture wraps once around each tube.
static void add_triangle(Builder *builder, const Tube *tube, uint32_t first_vertex,
                         const Corner corners[3], uint16_t material)
{
    Triangle triangle;
    Surface surface = {.material = material, .has_uvs = true};
    for (int i = 0; i < 3; i++) {
        const Ring *ring = &tube->rings[corners[i].ring];
        uint32_t side = ring->half_depth_cm > 0 ? corners[i].side % tube->sides : 0;
        triangle.corners[i] = first_vertex + corners[i].ring * tube->sides + side;
        surface.uvs[i] = (Uv){1 - (float)corners[i].side / (float)tube->sides,
                              (float)(0.5 - ring->height_cm / FIGURE_SIZE_CM.z)};
    }
    array_push(&builder->triangles, triangle);
    array_push(&builder->surfaces, surface);
}

static void add_tube(Builder *builder, const Tube *tube, bool is_right)
{
    uint32_t first = (uint32_t)builder->vertices.count;
    for (uint32_t ring = 0; ring < tube->ring_count; ring++)
        add_ring(builder, tube, &tube->rings[ring], is_right);
    for (uint32_t ring = 0; ring + 1 < tube->ring_count; ring++) {
        for (uint32_t side = 0; side < tube->sides; side++) {
            uint16_t material = tube->rings[ring].material;
            if (material == VISOR && (side + VISOR_SIDES) % tube->sides >= 2 * VISOR_SIDES)
                material = SUIT;
            Corner above = {ring, side}, below = {ring + 1, side + 1};
            if (tube->rings[ring + 1].half_depth_cm > 0)
                add_triangle(builder, tube, first, (Corner[]){above, {ring + 1, side}, below},
                             material);
            if (tube->rings[ring].half_depth_cm > 0)
                add_triangle(builder, tube, first, (Corner[]){above, below, {ring, side + 1}},
                             material);
        }
    }
}

// Each vertex has the mean normal of its triangles, weighted by their areas.
static void smooth_normals(Builder *builder)
{
    const Vec3 *vertices = builder->vertices.items;
    Vec3 *sums = memory_new(builder->vertices.count, sizeof *sums);
    array_for_each (triangle, &builder->triangles) {
        const uint32_t *corners = triangle->corners;
        Vec3 normal = vec3_cross(vec3_sub(vertices[corners[1]], vertices[corners[0]]),
                                 vec3_sub(vertices[corners[2]], vertices[corners[0]]));
        for (int i = 0; i < 3; i++)
            sums[corners[i]] = vec3_add(sums[corners[i]], normal);
    }
    for (size_t i = 0; i < 3 * builder->triangles.count; i++) {
        Vec3 normal = vec3_unit(sums[builder->triangles.items[i / 3].corners[i % 3]]);
        builder->surfaces.items[i / 3].normals[i % 3] =
            (Normal){(float)normal.x, (float)normal.y, (float)normal.z};
    }
    free(sums);
}

static void make_mesh(void)
{
    Builder builder = {0};
    for (int32_t joint = 0; joint < FIGURE_JOINT_COUNT; joint++) {
        bool is_right = joint > FIGURE_ANKLE;
        add_joint(&builder.rig, is_right ? joint - FIGURE_RIGHT : joint, is_right);
    }
    for (const Tube *tube = TUBES; tube < TUBES + COUNT_OF(TUBES); tube++) {
        add_tube(&builder, tube, false);
        if (tube->side_cm != 0)
            add_tube(&builder, tube, true);
    }
    smooth_normals(&builder);
    mesh = mesh_create_from_parts(
        "figure", &(MeshParts){builder.vertices.items, builder.triangles.items,
                               builder.surfaces.items, MATERIALS, (uint32_t)builder.vertices.count,
                               (uint32_t)builder.triangles.count, COUNT_OF(MATERIALS)});
    mesh->shape_hash = 0;
    mesh_set_rig(mesh, &builder.rig, builder.influences.items);
    array_free(&builder.vertices);
    array_free(&builder.influences);
    array_free(&builder.triangles);
    array_free(&builder.surfaces);
}

const Mesh *figure_mesh(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_mesh);
    return mesh;
}
