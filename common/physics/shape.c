#include "common/physics/shape.h"

#define CORE_MARGIN_CM 0.25
#define HALF_SQRT_2 0.7071067811865476
// A cylinder's cap whose rim is this level keeps the same contact points from step to step.
#define LEVEL_RIM_CM 0.02

Shape shape_primitive(ShapeKind kind, Vec3 centre_cm, const Basis *axes, Vec3 half_size_cm)
{
    bool round = kind == CONVEX_SPHERE || kind == CONVEX_CAPSULE;
    double radius_cm =
        round ? half_size_cm.x : lesser(CORE_MARGIN_CM, vec3_least(half_size_cm) / 2);
    return (Shape){kind, radius_cm, centre_cm, .axes = *axes, .half_size_cm = half_size_cm};
}

bool shape_triangle(const Vec3 corners_cm[3], Shape *shape)
{
    Vec3 b = vec3_sub(corners_cm[1], corners_cm[0]), c = vec3_sub(corners_cm[2], corners_cm[0]);
    Vec3 normal = vec3_cross(b, c);
    double length = vec3_length(normal);
    if (length < 1e-9)
        return false;
    *shape = (Shape){CONVEX_TRIANGLE, 0, corners_cm[0], .corners_cm = {{0, 0, 0}, b, c},
                     .normal = vec3_scale(normal, 1 / length)};
    return true;
}

static inline int farthest_of(const Vec3 *points, int count, Vec3 direction)
{
    int best = 0;
    double farthest = vec3_dot(points[0], direction);
    for (int i = 1; i < count; i++) {
        double distance = vec3_dot(points[i], direction);
        best = distance > farthest ? i : best;
        farthest = greater(distance, farthest);
    }
    return best;
}

static double toward(double length, double direction)
{
    return direction < 0 ? -length : length;
}

// The unit vector across Z that is nearest to the direction.
static Vec3 radial(Vec3 direction)
{
    double length = sqrt(direction.x * direction.x + direction.y * direction.y);
    return length > 1e-100 ? (Vec3){direction.x / length, direction.y / length, 0}
                           : (Vec3){1, 0, 0};
}

static inline Vec3 to_world(const Shape *shape, Vec3 local)
{
    return vec3_add(shape->centre_cm, basis_to_world(&shape->axes, local));
}

// With `inset_cm` taken off a box or a cylinder.
__attribute__((always_inline)) static inline Vec3 support(const Shape *shape, Vec3 direction,
                                                          double inset_cm)
{
    switch (shape->kind) {
    case CONVEX_SPHERE:
        return shape->centre_cm;
    case CONVEX_CAPSULE:
        return vec3_along(
            shape->centre_cm, shape->axes.up,
            toward(shape->half_size_cm.z - shape->radius_cm, vec3_dot(direction, shape->axes.up)));
    case CONVEX_TRIANGLE:
        return vec3_add(shape->centre_cm,
                        shape->corners_cm[farthest_of(shape->corners_cm, 3, direction)]);
    default:
        break;
    }
    Vec3 local = basis_to_local(&shape->axes, direction);
    if (shape->kind == CONVEX_HULL) {
        const Hull *hull = shape->hull;
        return to_world(shape,
                        hull->vertices[farthest_of(hull->vertices, hull->vertex_count, local)]);
    }
    Vec3 half = vec3_sub(shape->half_size_cm, (Vec3){inset_cm, inset_cm, inset_cm});
    Vec3 point = shape->kind == CONVEX_BOX
                     ? (Vec3){toward(half.x, local.x), toward(half.y, local.y)}
                     : vec3_scale(radial(local), half.x);
    point.z = toward(half.z, local.z);
    return to_world(shape, point);
}

Vec3 shape_core_support(const Shape *shape, Vec3 direction)
{
    return support(shape, direction, shape->radius_cm);
}

Vec3 shape_support(const Shape *shape, Vec3 direction)
{
    Vec3 point = support(shape, direction, 0);
    bool round = shape->kind == CONVEX_SPHERE || shape->kind == CONVEX_CAPSULE;
    return round ? vec3_along(point, direction, shape->radius_cm) : point;
}

Bounds shape_bounds(const Shape *shape)
{
    if (shape->kind == CONVEX_BOX) {
        const Basis *axes = &shape->axes;
        Basis reach = {vec3_abs(axes->forward), vec3_abs(axes->right), vec3_abs(axes->up)};
        return bounds_around(shape->centre_cm, basis_to_world(&reach, shape->half_size_cm));
    }
    return (Bounds){
        {shape_support(shape, (Vec3){-1, 0, 0}).x, shape_support(shape, (Vec3){0, -1, 0}).y,
         shape_support(shape, (Vec3){0, 0, -1}).z},
        {shape_support(shape, (Vec3){1, 0, 0}).x, shape_support(shape, (Vec3){0, 1, 0}).y,
         shape_support(shape, (Vec3){0, 0, 1}).z},
    };
}

Tensor shape_inertia_cm2(const Shape *shape)
{
    if (shape->kind == CONVEX_HULL)
        return shape->hull->inertia_cm2;
    Vec3 square = vec3_mul(shape->half_size_cm, shape->half_size_cm);
    if (shape->kind == CONVEX_BOX)
        return tensor_diagonal((Vec3){(square.y + square.z) / 3, (square.x + square.z) / 3,
                                      (square.x + square.y) / 3});
    // A cylinder, and for a sphere or a capsule a hemisphere on each end.
    double radius = shape->half_size_cm.x;
    double end = shape->kind == CONVEX_CYLINDER ? 0 : radius, half = shape->half_size_cm.z - end;
    double middle_share = half / (half + end * 2 / 3), ends_share = 1 - middle_share;
    double along = square.x * (middle_share / 2 + ends_share * 0.4);
    double across = middle_share * (square.x / 4 + half * half / 3) +
                    ends_share * (square.x * 0.4 + half * half + 0.75 * half * radius);
    return tensor_diagonal((Vec3){across, across, along});
}

double shape_inner_radius_cm(const Shape *shape)
{
    return shape->kind == CONVEX_HULL ? shape->hull->inner_radius_cm
                                      : vec3_least(shape->half_size_cm);
}

double shape_outer_radius_cm(const Shape *shape)
{
    Vec3 half = shape->half_size_cm;
    if (shape->kind == CONVEX_BOX)
        return vec3_length(half);
    if (shape->kind == CONVEX_CYLINDER)
        return vec3_length((Vec3){half.x, 0, half.z});
    if (shape->kind != CONVEX_HULL)
        return half.z;
    double square = 0;
    for (int i = 0; i < shape->hull->vertex_count; i++)
        square = greater(square, vec3_square(shape->hull->vertices[i]));
    return sqrt(square);
}

// Of the faces at the farthest vertex, the one that looks most that way.
static const HullFace *hull_face(const Hull *hull, Vec3 direction)
{
    uint32_t vertex = 1U << farthest_of(hull->vertices, hull->vertex_count, direction);
    const HullFace *best = hull->faces;
    double most = -INFINITY;
    for (const HullFace *face = hull->faces; face < hull->faces + hull->face_count; face++)
        if ((face->vertex_mask & vertex) && vec3_dot(face->normal, direction) > most) {
            most = vec3_dot(face->normal, direction);
            best = face;
        }
    return best;
}

static int largest_axis(Vec3 v)
{
    Vec3 size = vec3_abs(v);
    return size.z >= size.x && size.z >= size.y ? 2 : size.y >= size.x;
}

Vec3 shape_face_normal(const Shape *shape, Vec3 direction)
{
    if (shape->kind == CONVEX_SPHERE || shape->kind == CONVEX_CAPSULE)
        return (Vec3){0, 0, 0};
    if (shape->kind == CONVEX_TRIANGLE)
        return vec3_scale(shape->normal, toward(1, vec3_dot(shape->normal, direction)));
    const Basis *axes = &shape->axes;
    Vec3 local = basis_to_local(axes, direction);
    if (shape->kind == CONVEX_HULL)
        return basis_to_world(axes, hull_face(shape->hull, local)->normal);
    if (shape->kind == CONVEX_CYLINDER)
        return vec3_scale(axes->up, fabs(local.z) > HALF_SQRT_2 ? toward(1, local.z) : 0);
    int axis = largest_axis(local);
    Vec3 normal = axis == 0 ? axes->forward : axis == 1 ? axes->right : axes->up;
    return vec3_scale(normal, toward(1, vec3_axis(local, axis)));
}

static void box_feature(const Shape *shape, Vec3 local, Feature *feature)
{
    Vec3 half[3] = {vec3_scale(shape->axes.forward, shape->half_size_cm.x),
                    vec3_scale(shape->axes.right, shape->half_size_cm.y),
                    vec3_scale(shape->axes.up, shape->half_size_cm.z)};
    int axis = largest_axis(local);
    Vec3 middle = vec3_along(shape->centre_cm, half[axis], toward(1, vec3_axis(local, axis)));
    Vec3 u = half[(axis + 1) % 3], v = half[(axis + 2) % 3];
    Vec3 sum = vec3_add(u, v), difference = vec3_sub(u, v);
    feature->count = 4;
    feature->points_cm[0] = vec3_add(middle, sum);
    feature->points_cm[1] = vec3_add(middle, difference);
    feature->points_cm[2] = vec3_sub(middle, sum);
    feature->points_cm[3] = vec3_sub(middle, difference);
}

static void line_feature(const Shape *shape, Vec3 offset_cm, double half_cm, Feature *feature)
{
    Vec3 middle = vec3_add(shape->centre_cm, offset_cm);
    feature->count = 2;
    feature->points_cm[0] = vec3_along(middle, shape->axes.up, half_cm);
    feature->points_cm[1] = vec3_along(middle, shape->axes.up, -half_cm);
}

// A cap is an octagon, with a corner at the rim's farthest point.
static void cylinder_feature(const Shape *shape, Vec3 local, Feature *feature)
{
    Vec3 half = shape->half_size_cm, rim = vec3_scale(radial(local), half.x);
    if (fabs(local.z) <= HALF_SQRT_2) {
        line_feature(shape, basis_to_world(&shape->axes, rim), half.z, feature);
        return;
    }
    if (vec3_dot(rim, local) < LEVEL_RIM_CM)
        rim = (Vec3){half.x, 0, 0};
    feature->count = 8;
    for (int i = 0; i < 8; i++) {
        feature->points_cm[i] = to_world(shape, (Vec3){rim.x, rim.y, toward(half.z, local.z)});
        rim = (Vec3){(rim.x - rim.y) * HALF_SQRT_2, (rim.x + rim.y) * HALF_SQRT_2, 0};
    }
}

void shape_feature(const Shape *shape, Vec3 direction, Feature *feature)
{
    switch (shape->kind) {
    case CONVEX_BOX:
        box_feature(shape, basis_to_local(&shape->axes, direction), feature);
        break;
    case CONVEX_SPHERE:
        feature->count = 1;
        feature->points_cm[0] = shape_support(shape, direction);
        break;
    case CONVEX_CAPSULE:
        line_feature(shape, vec3_scale(direction, shape->radius_cm),
                     shape->half_size_cm.z - shape->radius_cm, feature);
        break;
    case CONVEX_CYLINDER:
        cylinder_feature(shape, basis_to_local(&shape->axes, direction), feature);
        break;
    case CONVEX_HULL: {
        const HullFace *face = hull_face(shape->hull, basis_to_local(&shape->axes, direction));
        feature->count = face->corner_count;
        for (int i = 0; i < feature->count; i++)
            feature->points_cm[i] = to_world(shape, shape->hull->vertices[face->corners[i]]);
        break;
    }
    case CONVEX_TRIANGLE:
        feature->count = 3;
        for (int i = 0; i < 3; i++)
            feature->points_cm[i] = vec3_add(shape->centre_cm, shape->corners_cm[i]);
        break;
    }
}
