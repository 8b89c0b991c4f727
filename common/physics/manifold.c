#include "common/physics/manifold.h"

// Clipping adds at most one point for each side.
#define CLIPPED_MAX (2 * FEATURE_POINTS_MAX)
// So that an edge which lies along a side is not cut at random.
#define CLIP_TOLERANCE_CM 0.02
// Cosines. A normal this near to a face's is taken to be the face's.
#define SAME_DIRECTION 0.99999
#define PARALLEL 0.998
#define FACING 0.5
// Points that differ by less are equally deep, or are one point.
#define SAME_DEPTH_CM 0.05
#define SAME_POINT_CM 0.1
// A later point must be this much better, so that rounding does not decide between equals.
#define PREFER_EARLIER 1.02

// Has room for the nearest point as well.
typedef struct Polygon {
    int count;
    Vec3 points[CLIPPED_MAX + 1];
} Polygon;

// Sutherland-Hodgman, for a polygon or a segment. Keeps what is not beyond the plane.
static void clip(Polygon *polygon, Vec3 outward, double offset)
{
    double heights[CLIPPED_MAX], highest = 0;
    int count = polygon->count;
    for (int i = 0; i < count; i++) {
        heights[i] = vec3_dot(polygon->points[i], outward) - offset;
        highest = greater(highest, heights[i]);
    }
    if (highest == 0)
        return;
    Vec3 points[CLIPPED_MAX];
    memcpy(points, polygon->points, (size_t)count * sizeof *points);
    polygon->count = 0;
    for (int i = 0; i < count && polygon->count < CLIPPED_MAX - 1; i++) {
        int next = i + 1 < count ? i + 1 : 0;
        if (heights[i] <= 0)
            polygon->points[polygon->count++] = points[i];
        if ((heights[i] <= 0) != (heights[next] <= 0) && (count > 2 || i == 0))
            polygon->points[polygon->count++] =
                vec3_along(points[i], vec3_sub(points[next], points[i]),
                           heights[i] / (heights[i] - heights[next]));
    }
}

// To the prism that the face makes along the normal.
static void clip_to_face(Polygon *polygon, const Feature *face, Vec3 face_normal, Vec3 normal)
{
    const Vec3 *corners = face->points_cm;
    Vec3 winding = vec3_cross(vec3_sub(corners[face->count / 3], corners[0]),
                              vec3_sub(corners[2 * face->count / 3], corners[0]));
    Vec3 up = vec3_dot(winding, face_normal) > 0 ? normal : vec3_negate(normal);
    for (int i = 0; i < face->count && polygon->count > 0; i++) {
        Vec3 outward =
            vec3_cross(vec3_sub(corners[i + 1 < face->count ? i + 1 : 0], corners[i]), up);
        clip(polygon, outward,
             vec3_dot(outward, corners[i]) + CLIP_TOLERANCE_CM * vec3_length(outward));
    }
}

// To the length of a line that it lies along.
static void clip_to_line(Polygon *polygon, const Feature *line)
{
    Vec3 along = vec3_unit(vec3_sub(line->points_cm[1], line->points_cm[0]));
    Vec3 own = vec3_unit(vec3_sub(polygon->points[1], polygon->points[0]));
    if (fabs(vec3_dot(along, own)) < PARALLEL) {
        polygon->count = 0;
        return;
    }
    clip(polygon, along, vec3_dot(along, line->points_cm[1]));
    clip(polygon, vec3_negate(along), -vec3_dot(along, line->points_cm[0]));
}

// Clips the incident shape's feature to the reference shape's, and gives each point's distance
// from that. The normal points out of the reference shape.
static void clip_features(const Shape *reference, Vec3 face_normal, const Shape *incident,
                          Vec3 normal, Polygon *polygon, double *distances_cm)
{
    Feature base, other;
    shape_feature(reference, normal, &base);
    shape_feature(incident, vec3_negate(normal), &other);
    polygon->count = other.count;
    memcpy(polygon->points, other.points_cm, (size_t)other.count * sizeof(Vec3));
    double facing = vec3_dot(face_normal, normal);
    if (facing > FACING) {
        clip_to_face(polygon, &base, face_normal, normal);
        face_normal = vec3_scale(face_normal, 1 / facing);
    } else if (base.count == 2 && other.count == 2) {
        clip_to_line(polygon, &base);
        face_normal = normal;
    } else {
        polygon->count = 0;
    }
    for (int i = 0; i < polygon->count; i++)
        distances_cm[i] = vec3_dot(vec3_sub(polygon->points[i], base.points_cm[0]), face_normal);
}

// Keeps the deepest point, the farthest from it, and the farthest on each side of their line.
static void reduce(Manifold *manifold, const ManifoldPoint *points, int count)
{
    manifold->count = 0;
    if (count == 0)
        return;
    int chosen[] = {0, -1, -1, -1};
    for (int i = 1; i < count; i++)
        if (points[i].separation_cm < points[chosen[0]].separation_cm - SAME_DEPTH_CM)
            chosen[0] = i;
    Vec3 first = points[chosen[0]].anchor_a_cm;
    double farthest = SAME_POINT_CM * SAME_POINT_CM;
    for (int i = 0; i < count; i++) {
        double square = vec3_square(vec3_sub(points[i].anchor_a_cm, first));
        if (square > farthest) {
            farthest = square * PREFER_EARLIER;
            chosen[1] = i;
        }
    }
    if (chosen[1] >= 0 && count > 2) {
        Vec3 across = vec3_cross(manifold->normal, vec3_sub(points[chosen[1]].anchor_a_cm, first));
        double least = SAME_POINT_CM * vec3_length(across), widest[] = {least, least};
        for (int i = 0; i < count; i++) {
            double width = vec3_dot(vec3_sub(points[i].anchor_a_cm, first), across);
            int side = width < 0;
            if (fabs(width) > widest[side]) {
                widest[side] = fabs(width) * PREFER_EARLIER;
                chosen[2 + side] = i;
            }
        }
    }
    for (int i = 0; i < MANIFOLD_POINTS_MAX; i++)
        if (chosen[i] >= 0)
            manifold->points[manifold->count++] = points[chosen[i]];
}

void manifold_build(Manifold *manifold, const Shape *a, const Shape *b, Vec3 motion_cm,
                    double margin_cm, const Approach *approach, bool faces_only)
{
    Shape moved = *a;
    moved.centre_cm = vec3_along(a->centre_cm, motion_cm, approach->fraction);
    Separation nearest = approach->separation;
    Vec3 normal = nearest.normal;
    Polygon polygon; // on `a`
    double distances_cm[CLIPPED_MAX + 1];
    polygon.count = 0;
    if (a->kind == CONVEX_SPHERE) {
        nearest.point_cm = vec3_along(moved.centre_cm, normal, -a->radius_cm);
    } else if (b->kind != CONVEX_SPHERE) {
        Vec3 face_a = shape_face_normal(a, vec3_negate(normal)),
             face_b = shape_face_normal(b, normal);
        double facing_a = -vec3_dot(face_a, normal), facing_b = vec3_dot(face_b, normal);
        if (facing_b > SAME_DIRECTION || facing_b >= facing_a) {
            normal = facing_b > SAME_DIRECTION ? face_b : normal;
            clip_features(b, face_b, &moved, normal, &polygon, distances_cm);
        } else {
            normal = facing_a > SAME_DIRECTION ? vec3_negate(face_a) : normal;
            clip_features(&moved, face_a, b, vec3_negate(normal), &polygon, distances_cm);
            for (int i = 0; i < polygon.count; i++)
                polygon.points[i] = vec3_along(polygon.points[i], normal, distances_cm[i]);
        }
    }
    double least_cm = INFINITY;
    for (int i = 0; i < polygon.count; i++)
        least_cm = lesser(least_cm, distances_cm[i]);
    if (!faces_only && least_cm > nearest.distance_cm + SAME_DEPTH_CM) {
        polygon.points[polygon.count] = nearest.point_cm;
        distances_cm[polygon.count++] = nearest.distance_cm;
    }

    double closing_cm = greater(-vec3_dot(normal, motion_cm), 0);
    ManifoldPoint points[CLIPPED_MAX + 1];
    int count = 0;
    for (int i = 0; i < polygon.count; i++) {
        double separation_cm = distances_cm[i] + closing_cm * approach->fraction;
        if (separation_cm - closing_cm > margin_cm)
            continue;
        Vec3 on_b = vec3_along(polygon.points[i], normal, -distances_cm[i]);
        points[count++] = (ManifoldPoint){vec3_sub(polygon.points[i], moved.centre_cm),
                                          vec3_sub(on_b, b->centre_cm), separation_cm};
    }
    manifold->normal = normal;
    manifold->centre_cm = moved.centre_cm;
    reduce(manifold, points, count);
}

void manifold_merge(Manifold *manifold, const Manifold *other)
{
    ManifoldPoint points[2 * MANIFOLD_POINTS_MAX];
    int count = 0;
    for (int i = 0; i < manifold->count; i++)
        points[count++] = manifold->points[i];
    for (int i = 0; i < other->count; i++)
        points[count++] = other->points[i];
    reduce(manifold, points, count);
}
