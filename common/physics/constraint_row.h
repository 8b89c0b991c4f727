// One row of the solver's Jacobian: a direction in which one or two bodies are constrained.
#pragma once

#include "common/physics/algebra.h"

// Each lane is plain IEEE arithmetic, so the bits are the same with or without vector instructions.
typedef double Pair __attribute__((vector_size(16)));

// A linear and an angular vector: a velocity, a displacement, or a row's share for one body.
typedef struct Spatial {
    Pair pairs[3];
} Spatial;

typedef struct Row {
    Spatial jacobian_a, response_a; // the response is the change of velocity for a unit impulse
    double speed;                   // that the other side has along it, if it is not a body
    double impulse;                 // accumulated over the substep
    Spatial jacobian_b, response_b; // unset if the other side is not a body
} Row;

static inline Spatial spatial(Vec3 linear, Vec3 angular)
{
    return (Spatial){{{linear.x, linear.y}, {linear.z, angular.x}, {angular.y, angular.z}}};
}

static inline Vec3 spatial_linear(const Spatial *s)
{
    return (Vec3){s->pairs[0][0], s->pairs[0][1], s->pairs[1][0]};
}

static inline Vec3 spatial_angular(const Spatial *s)
{
    return (Vec3){s->pairs[1][1], s->pairs[2][0], s->pairs[2][1]};
}

static inline Pair spatial_products(const Spatial *a, const Spatial *b)
{
    return a->pairs[0] * b->pairs[0] + a->pairs[1] * b->pairs[1] + a->pairs[2] * b->pairs[2];
}

static inline void spatial_add(Spatial *sum, const Spatial *s, double factor)
{
    sum->pairs[0] += s->pairs[0] * factor;
    sum->pairs[1] += s->pairs[1] * factor;
    sum->pairs[2] += s->pairs[2] * factor;
}

// The Jacobian times the bodies' velocities or displacements. `b` is NULL if there is one body.
static inline double row_measure(const Row *row, const Spatial *a, const Spatial *b)
{
    Pair sum = spatial_products(&row->jacobian_a, a);
    if (b)
        sum += spatial_products(&row->jacobian_b, b);
    return sum[0] + sum[1];
}

// How fast the two sides part along the row.
static inline double row_speed(const Row *row, const Spatial *a, const Spatial *b)
{
    return row_measure(row, a, b) - row->speed;
}

static inline void row_apply(const Row *row, Spatial *a, Spatial *b, double impulse)
{
    spatial_add(a, &row->response_a, impulse);
    if (b)
        spatial_add(b, &row->response_b, impulse);
}
