#include "common/sim/capsule.h"

// A point on the capsule's axis and one on the piece.
typedef struct PointPair {
    Vec3 on_axis, on_piece;
} PointPair;

static inline Contact contact_between(PointPair pair)
{
    Vec3 away = vec3_sub(pair.on_axis, pair.on_piece);
    return (Contact){vec3_length(away) - CAPSULE_RADIUS_CM, pair.on_piece, vec3_unit(away)};
}

static Vec3 nearest_on_axis(Vec3 centre, Vec3 point)
{
    double z = clamp(point.z, centre.z - CAPSULE_HALF_AXIS_CM, centre.z + CAPSULE_HALF_AXIS_CM);
    return (Vec3){centre.x, centre.y, z};
}

// The axis is parallel to the box's own Z, so each coordinate can be settled alone.
Contact capsule_to_box(Vec3 centre_cm, const UprightBox *box)
{
    Vec3 local = basis_to_local(&box->axes, vec3_sub(centre_cm, box->centre_cm));
    Vec3 inside = vec3_min(vec3_max(local, vec3_scale(box->half_size_cm, -1)), box->half_size_cm);
    Vec3 point = vec3_add(box->centre_cm, basis_to_world(&box->axes, inside));
    return contact_between((PointPair){nearest_on_axis(centre_cm, point), point});
}

static Vec3 nearest_on_edge(Vec3 start, Vec3 edge, Vec3 point)
{
    double length_squared = vec3_dot(edge, edge);
    double t = length_squared > 0 ? vec3_dot(vec3_sub(point, start), edge) / length_squared : 0;
    return vec3_along(start, edge, clamp(t, 0, 1));
}

// Takes the edge's nearest point as seen from above. If that is beyond an end of the axis, then
// that end is the axis's nearest point, and the edge's is found again from there.
static PointPair nearest_to_edge(Vec3 centre, Vec3 start, Vec3 end)
{
    Vec3 edge = vec3_sub(end, start), flat = vec3_flat(edge);
    double flat_squared = vec3_dot(flat, flat);
    double t = flat_squared > 0 ? vec3_dot(vec3_sub(centre, start), flat) / flat_squared : 0;
    Vec3 on_axis = nearest_on_axis(centre, vec3_along(start, edge, clamp(t, 0, 1)));
    return (PointPair){on_axis, nearest_on_edge(start, edge, on_axis)};
}

// Drops the point onto the triangle's plane. Returns false if it lands outside the triangle.
static bool project_onto_face(Vec3 point, const Vec3 corners[3], Vec3 *projected)
{
    Vec3 normal = vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0]));
    double normal_squared = vec3_dot(normal, normal);
    if (normal_squared == 0)
        return false;
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_sub(corners[(i + 1) % 3], corners[i]);
        if (vec3_dot(vec3_cross(edge, vec3_sub(point, corners[i])), normal) < 0)
            return false;
    }
    double height = vec3_dot(vec3_sub(point, corners[0]), normal) / normal_squared;
    *projected = vec3_along(point, normal, -height);
    return true;
}

static PointPair nearer_pair(PointPair a, PointPair b)
{
    Vec3 across_a = vec3_sub(a.on_axis, a.on_piece), across_b = vec3_sub(b.on_axis, b.on_piece);
    return vec3_dot(across_b, across_b) < vec3_dot(across_a, across_a) ? b : a;
}

// Unless the axis pierces the triangle, their nearest points include an edge or an end.
Contact capsule_to_triangle(Vec3 centre_cm, const Vec3 corners_cm[3])
{
    PointPair best = nearest_to_edge(centre_cm, corners_cm[2], corners_cm[0]);
    for (int i = 0; i < 2; i++)
        best = nearer_pair(best, nearest_to_edge(centre_cm, corners_cm[i], corners_cm[i + 1]));
    for (int side = -1; side <= 1; side += 2) {
        PointPair end = {.on_axis = vec3_add(centre_cm, (Vec3){0, 0, side * CAPSULE_HALF_AXIS_CM})};
        if (project_onto_face(end.on_axis, corners_cm, &end.on_piece))
            best = nearer_pair(best, end);
    }
    return contact_between(best);
}
