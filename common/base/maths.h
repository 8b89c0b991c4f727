// Vectors, rotations and trigonometry that give the same bits on every machine: only add,
// subtract, multiply, divide, sqrt and floor, which IEEE 754 defines exactly.
//
// Axes are left-handed: X forward, Y right, Z up. Positive yaw turns right, positive pitch looks
// up.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct Vec3 {
    double x, y, z;
} Vec3;

typedef struct Quat {
    double x, y, z, w;
} Quat;

// Where a rotation takes the X, Y and Z axes.
typedef struct Basis {
    Vec3 forward, right, up;
} Basis;

// An axis-aligned box.
typedef struct Bounds {
    Vec3 min, max;
} Bounds;

typedef struct SinCos {
    double sin, cos;
} SinCos;

#define QUAT_IDENTITY ((Quat){0, 0, 0, 1})
#define BOUNDS_EMPTY ((Bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

// Exact at multiples of 90 degrees.
SinCos sin_cos_deg(double angle_deg);
// In -180..180; 0 for the origin.
double atan2_deg(double y, double x);
// The same angle from 0 up to 360, and from -180 up to 180.
double wrap_360_deg(double angle_deg);
double wrap_180_deg(double angle_deg);

// Roll about X, pitch about Y, then yaw about Z.
Quat quat_from_euler_deg(double x_deg, double y_deg, double z_deg);
Quat quat_unit(Quat quat);
// The rotation `second` after `first`.
Quat quat_compose(Quat second, Quat first);
Basis basis_from_quat(Quat rotation);
// The axes of someone who looks that way.
Basis basis_from_view(double pitch_deg, double yaw_deg);

// fmin and fmax may return either zero when given both.
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double clamp(double value, double low, double high)
{
    return lesser(greater(value, low), high);
}

// SQLite stores -0 as 0, so no recorded value may depend on the difference.
static inline double without_negative_zero(double value)
{
    return value + 0.0;
}

static inline Vec3 vec3_add(Vec3 a, Vec3 b)
{
    return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec3 vec3_sub(Vec3 a, Vec3 b)
{
    return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vec3 vec3_mul(Vec3 a, Vec3 b)
{
    return (Vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline Vec3 vec3_div(Vec3 a, Vec3 b)
{
    return (Vec3){a.x / b.x, a.y / b.y, a.z / b.z};
}

static inline Vec3 vec3_scale(Vec3 v, double factor)
{
    return (Vec3){v.x * factor, v.y * factor, v.z * factor};
}

// from + direction * amount
static inline Vec3 vec3_along(Vec3 from, Vec3 direction, double amount)
{
    return vec3_add(from, vec3_scale(direction, amount));
}

static inline Vec3 vec3_abs(Vec3 v)
{
    return (Vec3){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline Vec3 vec3_min(Vec3 a, Vec3 b)
{
    return (Vec3){lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

static inline Vec3 vec3_max(Vec3 a, Vec3 b)
{
    return (Vec3){greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

static inline Vec3 vec3_flat(Vec3 v)
{
    return (Vec3){v.x, v.y, 0};
}

static inline double vec3_axis(Vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline double vec3_dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec3 vec3_cross(Vec3 a, Vec3 b)
{
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(Vec3 v)
{
    return sqrt(vec3_dot(v, v));
}

static inline double vec3_distance(Vec3 a, Vec3 b)
{
    return vec3_length(vec3_sub(a, b));
}

// The zero vector stays zero.
static inline Vec3 vec3_unit(Vec3 v)
{
    double length = vec3_length(v);
    return length > 0 ? (Vec3){v.x / length, v.y / length, v.z / length} : (Vec3){0, 0, 0};
}

static inline Vec3 vec3_limit(Vec3 v, double max_length)
{
    double length = vec3_length(v);
    return length > max_length ? vec3_scale(v, max_length / length) : v;
}

static inline Vec3 vec3_without_negative_zero(Vec3 v)
{
    return vec3_add(v, (Vec3){0, 0, 0});
}

static inline Vec3 basis_to_world(const Basis *basis, Vec3 local)
{
    Vec3 level = vec3_along(vec3_scale(basis->forward, local.x), basis->right, local.y);
    return vec3_along(level, basis->up, local.z);
}

static inline Vec3 basis_to_local(const Basis *basis, Vec3 world)
{
    return (Vec3){vec3_dot(world, basis->forward), vec3_dot(world, basis->right),
                  vec3_dot(world, basis->up)};
}

static inline Bounds bounds_around(Vec3 centre, Vec3 half_size)
{
    return (Bounds){vec3_sub(centre, half_size), vec3_add(centre, half_size)};
}

static inline Vec3 bounds_centre(Bounds bounds)
{
    return vec3_scale(vec3_add(bounds.min, bounds.max), 0.5);
}

static inline Vec3 bounds_half_size(Bounds bounds)
{
    return vec3_scale(vec3_sub(bounds.max, bounds.min), 0.5);
}

static inline Bounds bounds_include(Bounds bounds, Vec3 point)
{
    return (Bounds){vec3_min(bounds.min, point), vec3_max(bounds.max, point)};
}

static inline bool bounds_overlap(const Bounds *a, const Bounds *b)
{
    return a->min.x <= b->max.x && b->min.x <= a->max.x && a->min.y <= b->max.y &&
           b->min.y <= a->max.y && a->min.z <= b->max.z && b->min.z <= a->max.z;
}
