// Contact manifolds: the few points that stand for the area where two convex shapes meet.
#pragma once

#include "common/physics/distance.h"

#define MANIFOLD_POINTS_MAX 4

// Both shapes are taken to be where they meet, which may be part of the way through the step.
typedef struct ManifoldPoint {
    Vec3 anchor_a_cm, anchor_b_cm; // on each shape, from its centre
    double separation_cm;          // at the start of the step
} ManifoldPoint;

typedef struct Manifold {
    Vec3 normal;    // from the second shape toward the first
    Vec3 centre_cm; // of the first shape when they meet
    int count;
    ManifoldPoint points[MANIFOLD_POINTS_MAX];
} Manifold;

// The arguments are those of shapes_approach. Points that will stay beyond the margin are left out.
// With `faces_only`, so is the nearest point if it lies outside the faces, which may leave none.
void manifold_build(Manifold *manifold, const Shape *a, const Shape *b, Vec3 motion_cm,
                    double margin_cm, const Approach *approach, bool faces_only);
// Adds the points of one with much the same normal, and keeps those that span the largest area.
void manifold_merge(Manifold *manifold, const Manifold *other);
