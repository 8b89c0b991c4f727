// The quaternion and matrix arithmetic that only physics needs.
#pragma once

#include "common/base/maths.h"

#define PI 3.141592653589793
#define DEGREES_PER_RADIAN (180 / PI)

// A symmetric 3 x 3 matrix, by rows.
typedef struct Tensor {
    Vec3 x, y, z;
} Tensor;

static inline Vec3 vec3_negate(Vec3 v)
{
    return (Vec3){-v.x, -v.y, -v.z};
}

static inline double vec3_square(Vec3 v)
{
    return vec3_dot(v, v);
}

static inline double vec3_least(Vec3 v)
{
    return lesser(v.x, lesser(v.y, v.z));
}

// Of unit length, for any vector but zero.
static inline Vec3 vec3_perpendicular(Vec3 v)
{
    Vec3 across = fabs(v.x) > fabs(v.z) ? (Vec3){-v.y, v.x, 0} : (Vec3){0, -v.z, v.y};
    return vec3_scale(across, 1 / vec3_length(across));
}

static inline Bounds bounds_widen(Bounds bounds, double margin)
{
    Vec3 all = {margin, margin, margin};
    return (Bounds){vec3_sub(bounds.min, all), vec3_add(bounds.max, all)};
}

// Covers the bounds all along a move.
static inline Bounds bounds_sweep(Bounds bounds, Vec3 motion)
{
    return (Bounds){vec3_add(bounds.min, vec3_min(motion, (Vec3){0, 0, 0})),
                    vec3_add(bounds.max, vec3_max(motion, (Vec3){0, 0, 0}))};
}

static inline Vec3 tensor_apply(const Tensor *tensor, Vec3 v)
{
    return (Vec3){vec3_dot(tensor->x, v), vec3_dot(tensor->y, v), vec3_dot(tensor->z, v)};
}

static inline Tensor tensor_diagonal(Vec3 v)
{
    return (Tensor){{v.x, 0, 0}, {0, v.y, 0}, {0, 0, v.z}};
}

// tensor + weight * v * transpose(v)
static inline Tensor tensor_add_outer(Tensor tensor, Vec3 v, double weight)
{
    return (Tensor){vec3_along(tensor.x, v, v.x * weight), vec3_along(tensor.y, v, v.y * weight),
                    vec3_along(tensor.z, v, v.z * weight)};
}

static inline Tensor tensor_inverse(const Tensor *t)
{
    Vec3 x = vec3_cross(t->y, t->z), y = vec3_cross(t->z, t->x), z = vec3_cross(t->x, t->y);
    double scale = 1 / vec3_dot(t->x, x);
    return (Tensor){vec3_scale(x, scale), vec3_scale(y, scale), vec3_scale(z, scale)};
}

static inline Tensor tensor_to_world(const Tensor *local, const Basis *axes)
{
    Vec3 f = axes->forward, r = axes->right, u = axes->up;
    return (Tensor){basis_to_world(axes, tensor_apply(local, (Vec3){f.x, r.x, u.x})),
                    basis_to_world(axes, tensor_apply(local, (Vec3){f.y, r.y, u.y})),
                    basis_to_world(axes, tensor_apply(local, (Vec3){f.z, r.z, u.z}))};
}

// `second` after `first`.
static inline Quat quat_multiply(Quat second, Quat first)
{
    Vec3 a = {second.x, second.y, second.z}, b = {first.x, first.y, first.z};
    Vec3 v = vec3_along(vec3_along(vec3_cross(a, b), b, second.w), a, first.w);
    return (Quat){v.x, v.y, v.z, second.w * first.w - vec3_dot(a, b)};
}

// Turns about the vector, by its length in radians.
static inline Quat quat_turn(Quat rotation, Vec3 turn)
{
    double angle = vec3_length(turn);
    if (angle == 0)
        return rotation;
    SinCos half = sin_cos_deg(angle * (DEGREES_PER_RADIAN / 2));
    Vec3 v = vec3_scale(turn, half.sin / angle);
    Quat q = quat_multiply((Quat){v.x, v.y, v.z, half.cos}, rotation);
    double scale = 1 / sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return (Quat){q.x * scale, q.y * scale, q.z * scale, q.w * scale};
}

// The shortest turn that quat_turn needs to get from one rotation to the other.
static inline Vec3 quat_turn_between(Quat from, Quat to)
{
    Quat q = quat_multiply(to, (Quat){-from.x, -from.y, -from.z, from.w});
    Vec3 v = {q.x, q.y, q.z};
    double angle = atan2_deg(vec3_length(v), fabs(q.w)) * (2 / DEGREES_PER_RADIAN);
    return vec3_scale(vec3_unit(v), q.w < 0 ? -angle : angle);
}
