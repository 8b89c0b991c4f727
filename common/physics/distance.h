// The distance between two convex shapes, or the depth of their overlap, and their time of impact.
#pragma once

#include "common/physics/shape.h"

typedef struct Separation {
    double distance_cm; // negative if they overlap
    Vec3 normal;        // from the second shape toward the first
    Vec3 point_cm;      // the first shape's nearest or deepest
} Separation;

// Past `limit_cm` it gives only the normal of a plane between them, and their distance along it.
// Adds to `work`.
Separation shapes_separation(const Shape *a, const Shape *b, double limit_cm, int64_t *work);

// Where a moving shape comes to another.
typedef struct Approach {
    Separation separation; // with the first shape moved on
    double fraction;       // of its motion
} Approach;

// Moves `a` in a straight line until it all but touches `b`, or stops closing on it. Returns false
// if it stays more than the margin away.
bool shapes_approach(const Shape *a, const Shape *b, Vec3 motion_cm, double margin_cm,
                     Approach *approach, int64_t *work);
