// All the rays lie in one plane. So each mesh is sliced by that plane once, and each edge of the
// slice is tested only against the rays that lie between its ends.
#include "common/render/ray_fan.h"

#include "common/render/cutout.h"

// In the fan's axes: X forward, Y right, and Z = 0 on its plane.
typedef struct RayFan {
    View view;
    double slopes[RAY_COUNT];    // Y over X, rising
    double depths_cm[RAY_COUNT]; // the X of the nearest hit
} RayFan;

typedef struct TrianglePoint {
    Vec3 at_cm;
    double second, third; // the barycentric weights of those corners
} TrianglePoint;

static TrianglePoint point_between(TrianglePoint from, TrianglePoint to, double share)
{
    return (TrianglePoint){vec3_along(from.at_cm, vec3_sub(to.at_cm, from.at_cm), share),
                           from.second + (to.second - from.second) * share,
                           from.third + (to.third - from.third) * share};
}

// Returns false if the triangle does not cross the plane. Each edge is cut from below, so that both
// of its triangles cut it at the same point.
static bool slice_triangle(const TrianglePoint corners[3], TrianglePoint ends[2])
{
    int count = 0;
    for (int i = 0; i < 3; i++) {
        const TrianglePoint *a = &corners[i], *b = &corners[(i + 1) % 3];
        if ((a->at_cm.z < 0) == (b->at_cm.z < 0))
            continue;
        const TrianglePoint *low = a->at_cm.z < 0 ? a : b, *high = low == a ? b : a;
        ends[count++] = point_between(*low, *high, low->at_cm.z / (low->at_cm.z - high->at_cm.z));
    }
    return count == 2;
}

// Returns false if nothing of the edge is past the near plane.
static bool clip_edge(TrianglePoint ends[2])
{
    int nearer = ends[1].at_cm.x < ends[0].at_cm.x;
    double near_cm = ends[nearer].at_cm.x, far_cm = ends[!nearer].at_cm.x;
    if (far_cm <= VIEW_NEAR_CM)
        return false;
    if (near_cm < VIEW_NEAR_CM)
        ends[nearer] = point_between(ends[nearer], ends[!nearer],
                                     (VIEW_NEAR_CM - near_cm) / (far_cm - near_cm));
    return true;
}

// The cut-out may be NULL.
static void cast_at_edge(RayFan *fan, const TrianglePoint ends[2], const Cutout *cutout)
{
    Vec3 from = ends[0].at_cm, to = ends[1].at_cm;
    double low = lesser(from.y / from.x, to.y / to.x), high = greater(from.y / from.x, to.y / to.x);
    for (int i = 0; i < RAY_COUNT && fan->slopes[i] <= high; i++) {
        double slope = fan->slopes[i];
        if (slope < low)
            continue;
        double share = (slope * from.x - from.y) / (to.y - from.y - slope * (to.x - from.x));
        TrianglePoint hit = point_between(ends[0], ends[1], clamp(share, 0, 1));
        if (hit.at_cm.x < fan->depths_cm[i] &&
            !(cutout && cutout_is_hole(cutout, (float)hit.second, (float)hit.third)))
            fan->depths_cm[i] = hit.at_cm.x;
    }
}

// The corners are in the fan's axes, so the eye is at the origin.
static bool shows_front(const TrianglePoint corners[3], bool mirrored)
{
    double volume = vec3_dot(corners[0].at_cm, vec3_cross(corners[1].at_cm, corners[2].at_cm));
    return (volume < 0) != mirrored;
}

static void cast_at_actor(RayFan *fan, const Actor *actor)
{
    const Mesh *mesh = actor->mesh;
    Placement placement = placement_of_actor(actor);
    Projection projection = raster_projection(&fan->view, &placement);
    const Basis *axes = &projection.axes;
    Vec3 rise = vec3_abs((Vec3){axes->forward.z, axes->right.z, axes->up.z});
    bool may_have_holes = cutout_may_apply(actor);
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(mesh); (node = mesh_walk_next(&walk));) {
        double height_cm = point_in_view(&projection, bounds_centre(node->bounds)).z;
        if (fabs(height_cm) > vec3_dot(rise, bounds_half_size(node->bounds)) + LEVEL_TOLERANCE_CM ||
            mesh_walk_enter(&walk, node))
            continue;
        for (uint32_t i = 0; i < node->triangle_count; i++) {
            uint32_t triangle = node->first_triangle + i;
            TrianglePoint corners[3], ends[2];
            for (int j = 0; j < 3; j++)
                corners[j] = (TrianglePoint){
                    point_in_view(&projection, mesh_corner(mesh, triangle, j)), j == 1, j == 2};
            if (!(placement.two_sided || shows_front(corners, placement.mirrored)) ||
                !slice_triangle(corners, ends) || !clip_edge(ends))
                continue;
            Cutout cutout;
            cast_at_edge(fan, ends,
                         may_have_holes && cutout_of(mesh, triangle, &cutout) ? &cutout : NULL);
        }
    }
}

static bool may_meet(const RayFan *fan, const Bounds *bounds)
{
    Vec3 eye_cm = fan->view.eye_cm, forward = fan->view.axes.forward;
    return bounds->min.z <= eye_cm.z && eye_cm.z <= bounds->max.z &&
           vec3_dot(forward, vec3_sub(bounds_centre(*bounds), eye_cm)) >
               -vec3_dot(vec3_abs(forward), bounds_half_size(*bounds));
}

void ray_fan_cast(VisibilityBuffer *vis_buffer, double yaw_deg, double fov_deg,
                  float distances_m[RAY_COUNT])
{
    RayFan fan = {vis_buffer->view};
    fan.view.axes = basis_from_view(0, yaw_deg);
    double cosines[RAY_COUNT];
    for (int i = 0; i < RAY_COUNT; i++) {
        SinCos angle = sin_cos_deg(fov_deg * ((i + 0.5) / RAY_COUNT - 0.5));
        fan.slopes[i] = angle.sin / angle.cos;
        fan.depths_cm[i] = INFINITY;
        cosines[i] = angle.cos;
    }
    Poser *poser = &vis_buffer->poser;
    array_for_each (actor, &poser->scene->actors)
        if (visibility_buffer_draws(vis_buffer, actor) &&
            may_meet(&fan, poser_bounds(poser, actor)))
            cast_at_actor(&fan, poser_actor(poser, actor));
    for (int i = 0; i < RAY_COUNT; i++)
        distances_m[i] = isinf(fan.depths_cm[i]) ? 0 : (float)(fan.depths_cm[i] / cosines[i] / 100);
}
