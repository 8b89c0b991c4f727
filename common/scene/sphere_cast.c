#include "common/scene/sphere_cast.h"

#define ADVANCES_MAX 64
// A hit goes at least this deep, so a sphere that slides along a floor passes its seams.
#define DEPTH_MIN_CM 1e-6

// A triangle, or with two corners a line segment.
typedef struct Simplex {
    Vec3 corners_cm[3];
    int count;
} Simplex;

static Vec3 nearest_on_segment(Vec3 start, Vec3 end, Vec3 point)
{
    Vec3 edge = vec3_sub(end, start);
    double along = vec3_dot(vec3_sub(point, start), edge);
    return along > 0 ? vec3_along(start, edge, lesser(along / vec3_dot(edge, edge), 1)) : start;
}

static Vec3 nearest_on_simplex(const Simplex *simplex, Vec3 point)
{
    const Vec3 *corners = simplex->corners_cm;
    if (simplex->count == 2)
        return nearest_on_segment(corners[0], corners[1], point);
    Vec3 normal =
        vec3_unit(vec3_cross(vec3_sub(corners[1], corners[0]), vec3_sub(corners[2], corners[0])));
    Vec3 nearest = vec3_along(point, normal, vec3_dot(vec3_sub(corners[0], point), normal));
    double nearest_cm = INFINITY;
    for (int i = 0; i < 3; i++) {
        Vec3 start = corners[i], end = corners[(i + 1) % 3];
        if (vec3_dot(vec3_cross(vec3_sub(end, start), vec3_sub(point, start)), normal) > 0)
            continue;
        Vec3 on_edge = nearest_on_segment(start, end, point);
        if (vec3_distance(on_edge, point) < nearest_cm) {
            nearest_cm = vec3_distance(on_edge, point);
            nearest = on_edge;
        }
    }
    return nearest;
}

// Conservative advancement, against all that is within `thickness_cm` of the simplex.
static bool cast_simplex(SphereCast *cast, const Simplex *simplex, double thickness_cm)
{
    const Ray *ray = &cast->ray;
    double distance_cm = 0;
    for (int advances = 0; advances < ADVANCES_MAX && distance_cm < cast->hit.distance_cm;
         advances++) {
        cast->tests++;
        Vec3 centre_cm = vec3_along(ray->origin_cm, ray->direction, distance_cm);
        Vec3 nearest_cm = nearest_on_simplex(simplex, centre_cm);
        Vec3 away = vec3_sub(centre_cm, nearest_cm);
        Vec3 normal = vec3_length(away) > 0 ? vec3_unit(away) : vec3_scale(ray->direction, -1);
        double gap_cm = vec3_length(away) - cast->radius_cm - thickness_cm;
        double closing = -vec3_dot(normal, ray->direction);
        if (gap_cm < -DEPTH_MIN_CM) {
            cast->hit = (RayHit){cast->hit.actor, distance_cm,
                                 vec3_along(nearest_cm, normal, thickness_cm), normal};
            return true;
        }
        if (closing <= 0)
            return false;
        distance_cm += (gap_cm + 2 * DEPTH_MIN_CM) / closing;
    }
    return false;
}

static void cast_actor(SphereCast *cast, const Actor *actor)
{
    const Mesh *mesh = actor->mesh;
    Vec3 offset = vec3_sub(cast->ray.origin_cm, actor->pose.location_cm);
    Vec3 origin = vec3_div(basis_to_local(&actor->axes, offset), actor->stretch);
    Vec3 direction = vec3_div(basis_to_local(&actor->axes, cast->ray.direction), actor->stretch);
    double radius_cm = cast->radius_cm;
    Vec3 margin = vec3_div((Vec3){radius_cm, radius_cm, radius_cm}, vec3_abs(actor->stretch));
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(mesh);
         (node = mesh_walk_next(&walk)) && ++cast->tests <= cast->tests_max;) {
        Bounds widened = {vec3_sub(node->bounds.min, margin), vec3_add(node->bounds.max, margin)};
        if (!ray_meets_bounds(origin, direction, &widened, cast->hit.distance_cm) ||
            mesh_walk_enter(&walk, node))
            continue;
        for (uint32_t i = 0; i < node->triangle_count; i++) {
            const uint32_t *corners = mesh->triangles[node->first_triangle + i].corners;
            Simplex triangle = {.count = 3};
            for (int j = 0; j < 3; j++)
                triangle.corners_cm[j] = actor_point_to_world(actor, mesh->vertices[corners[j]]);
            if (cast_simplex(cast, &triangle, 0))
                cast->hit.actor = actor->id;
        }
    }
}

SphereCast sphere_cast_start(Ray ray, double radius_cm, int64_t tests_max)
{
    return (SphereCast){ray, radius_cm, {ACTOR_NONE, ray.length_cm}, .tests_max = tests_max};
}

void sphere_cast_scene(SphereCast *cast, const Scene *scene, uint32_t flags, ActorFilter *accepts,
                       void *object)
{
    Vec3 margin = {cast->radius_cm, cast->radius_cm, cast->radius_cm};
    Bounds reach = ray_bounds(&cast->ray);
    reach = (Bounds){vec3_sub(reach.min, margin), vec3_add(reach.max, margin)};
    for (BroadPhaseWalk walk = scene_walk(scene, &reach);
         broad_phase_walk_next(&walk) && cast->tests <= cast->tests_max;) {
        const Actor *actor = &scene->actors.items[walk.slot];
        if (bounds_overlap(&reach, &actor->bounds) && (actor->flags & flags) &&
            actor_has_volume(actor) && accepts(object, actor->id))
            cast_actor(cast, actor);
    }
}

bool sphere_cast_capsule(SphereCast *cast, Vec3 centre_cm, double half_axis_cm, double radius_cm)
{
    Vec3 up_cm = {0, 0, half_axis_cm};
    return cast_simplex(
        cast, &(Simplex){{vec3_sub(centre_cm, up_cm), vec3_add(centre_cm, up_cm)}, 2}, radius_cm);
}
