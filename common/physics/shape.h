// Convex shapes, placed in the world, as the narrow phase sees them.
#pragma once

#include "common/physics/hull.h"

#define FEATURE_POINTS_MAX PHYSICS_HULL_VERTICES_MAX

typedef enum ShapeKind {
    CONVEX_BOX,
    CONVEX_SPHERE,
    CONVEX_CAPSULE,
    CONVEX_CYLINDER,
    CONVEX_HULL,
    CONVEX_TRIANGLE, // two-sided
} ShapeKind;

// Distances are measured between cores: shapes with `radius_cm` taken off all round. A sphere's is
// a point, and a capsule's a segment. Boxes and cylinders lose a thin layer, so that the cores of
// resting shapes are apart, which is the quick case.
typedef struct Shape {
    ShapeKind kind;
    double radius_cm;
    Vec3 centre_cm;
    union {
        struct {
            Basis axes;
            Vec3 half_size_cm;
        };
        struct {
            Vec3 corners_cm[3]; // of a triangle, from the centre
            Vec3 normal;
        };
    };
    const Hull *hull; // borrowed
} Shape;

// A vertex, an edge or a convex polygon of a shape's surface.
typedef struct Feature {
    int count;
    Vec3 points_cm[FEATURE_POINTS_MAX];
} Feature;

// Of any kind but a hull or a triangle.
Shape shape_primitive(ShapeKind kind, Vec3 centre_cm, const Basis *axes, Vec3 half_size_cm);
// Returns false if the triangle has no area.
bool shape_triangle(const Vec3 corners_cm[3], Shape *shape);

Bounds shape_bounds(const Shape *shape);
// For each kilogram, about the centre, in the shape's own axes.
Tensor shape_inertia_cm2(const Shape *shape);
// The distances from the centre to the nearest and the farthest points of the surface.
double shape_inner_radius_cm(const Shape *shape);
double shape_outer_radius_cm(const Shape *shape);

// The core's farthest point in a direction of any length.
Vec3 shape_core_support(const Shape *shape, Vec3 direction);

// These take unit vectors.

// The shape's farthest point.
Vec3 shape_support(const Shape *shape, Vec3 direction);
// The outward normal of the flat face that looks most that way, or zero if that side is curved.
Vec3 shape_face_normal(const Shape *shape, Vec3 direction);
// That face, or the straight line of the curved side.
void shape_feature(const Shape *shape, Vec3 direction, Feature *feature);
