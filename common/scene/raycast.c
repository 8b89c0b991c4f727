#include "common/scene/raycast.h"

// Triangles and bounds are widened by this much, so that no ray slips between two neighbours.
#define SEAM 1e-9

// The points origin + direction * t. Carrying it into a mesh's space leaves t in centimetres.
typedef struct Line {
    Vec3 origin, direction;
} Line;

static bool line_meets_bounds(const Line *line, const Bounds *bounds, double limit)
{
    double enter = 0, leave = limit;
    for (int axis = 0; axis < 3; axis++) {
        double origin = vec3_axis(line->origin, axis), speed = vec3_axis(line->direction, axis);
        double low = vec3_axis(bounds->min, axis) - origin - SEAM;
        double high = vec3_axis(bounds->max, axis) - origin + SEAM;
        if (speed != 0) {
            enter = greater(enter, (speed > 0 ? low : high) / speed);
            leave = lesser(leave, (speed > 0 ? high : low) / speed);
        }
        if (speed != 0 ? enter > leave : low > 0 || high < 0)
            return false;
    }
    return true;
}

bool ray_meets_bounds(Vec3 origin, Vec3 direction, const Bounds *bounds, double limit)
{
    return line_meets_bounds(&(Line){origin, direction}, bounds, limit);
}

// Möller-Trumbore: solves origin + direction * t = a + ab * u + ac * v by Cramer's rule. Negative
// for a miss.
static double line_meets_triangle(const Line *line, Vec3 a, Vec3 ab, Vec3 ac)
{
    Vec3 normal = vec3_cross(ab, ac);
    double determinant = -vec3_dot(line->direction, normal);
    if (determinant == 0)
        return -1;
    Vec3 offset = vec3_sub(line->origin, a);
    Vec3 swirl = vec3_cross(offset, line->direction);
    double u = vec3_dot(ac, swirl) / determinant, v = -vec3_dot(ab, swirl) / determinant;
    if (u < -SEAM || v < -SEAM || u + v > 1 + SEAM)
        return -1;
    return vec3_dot(offset, normal) / determinant;
}

// Shortens `hit` if the actor is nearer, and returns whether it was.
static bool raycast_actor(const Actor *actor, const Ray *ray, RayHit *hit)
{
    const Mesh *mesh = actor->mesh;
    Vec3 offset = vec3_sub(ray->origin_cm, actor->pose.location_cm);
    Line line = {vec3_div(basis_to_local(&actor->axes, offset), actor->stretch),
                 vec3_div(basis_to_local(&actor->axes, ray->direction), actor->stretch)};
    bool nearer = false;
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(mesh); (node = mesh_walk_next(&walk));) {
        if (!line_meets_bounds(&line, &node->bounds, hit->distance_cm) ||
            mesh_walk_enter(&walk, node))
            continue;
        for (uint32_t i = 0; i < node->triangle_count; i++) {
            const uint32_t *corners = mesh->triangles[node->first_triangle + i].corners;
            Vec3 a = mesh->vertices[corners[0]];
            Vec3 ab = vec3_sub(mesh->vertices[corners[1]], a);
            Vec3 ac = vec3_sub(mesh->vertices[corners[2]], a);
            double distance_cm = line_meets_triangle(&line, a, ab, ac);
            if (distance_cm >= 0 && distance_cm < hit->distance_cm) {
                hit->distance_cm = distance_cm;
                hit->normal =
                    basis_to_world(&actor->axes, vec3_div(vec3_cross(ab, ac), actor->stretch));
                nearer = true;
            }
        }
    }
    return nearer;
}

Bounds ray_bounds(const Ray *ray)
{
    Vec3 end_cm = vec3_along(ray->origin_cm, ray->direction, ray->length_cm);
    return (Bounds){vec3_min(ray->origin_cm, end_cm), vec3_max(ray->origin_cm, end_cm)};
}

int64_t scene_count_ray_levels(const Scene *scene, Ray ray, uint32_t flags)
{
    int64_t levels = 0;
    Bounds reach = ray_bounds(&ray);
    for (BroadPhaseWalk walk = scene_walk(scene, &reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &scene->actors.items[walk.slot];
        if (bounds_overlap(&reach, &actor->bounds) && (actor->flags & flags) &&
            line_meets_bounds(&(Line){ray.origin_cm, ray.direction}, &actor->bounds, ray.length_cm))
            levels += 32 - __builtin_clz(actor->mesh->triangle_count | 1);
    }
    return levels;
}

RayHit scene_raycast(const Scene *scene, Ray ray, uint32_t flags)
{
    return scene_raycast_among(scene, ray, flags, NULL, NULL);
}

RayHit scene_raycast_among(const Scene *scene, Ray ray, uint32_t flags, ActorFilter *accepts,
                           void *object)
{
    RayHit hit = {.actor = ACTOR_NONE, .distance_cm = ray.length_cm};
    Bounds reach = ray_bounds(&ray);
    for (BroadPhaseWalk walk = scene_walk(scene, &reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &scene->actors.items[walk.slot];
        if (bounds_overlap(&reach, &actor->bounds) && (actor->flags & flags) &&
            actor_has_volume(actor) && (!accepts || accepts(object, actor->id)) &&
            raycast_actor(actor, &ray, &hit))
            hit.actor = actor->id;
    }
    hit.point_cm = vec3_along(ray.origin_cm, ray.direction, hit.distance_cm);
    hit.from_behind = vec3_dot(hit.normal, ray.direction) > 0;
    hit.normal = vec3_scale(vec3_unit(hit.normal), hit.from_behind ? -1 : 1);
    return hit;
}
