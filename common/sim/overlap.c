#include "common/sim/overlap.h"

#include "common/scene/round_mesh.h"
#include "common/sim/capsule.h"
#include "common/sim/sweep.h"

// Bodies that were placed side by side may be this far into each other by rounding.
#define DEPTH_MIN_CM 1e-6
// Edges closer to parallel than this have no axis across them.
#define PARALLEL_SINE 1e-9

static const Vec3 CAPSULE_HALF_SIZE_CM = {CAPSULE_RADIUS_CM, CAPSULE_RADIUS_CM,
                                          CAPSULE_HALF_HEIGHT_CM};

typedef struct Box {
    Vec3 centre_cm, half_size_cm;
    Basis axes;
} Box;

static Box box_around(const Actor *actor)
{
    Bounds local = actor->mesh->nodes[0].bounds;
    return (Box){actor_point_to_world(actor, bounds_centre(local)),
                 vec3_abs(vec3_mul(bounds_half_size(local), actor->stretch)), actor->axes};
}

// How far the box reaches from its centre along a direction of unit length.
static double box_reach_cm(const Box *box, Vec3 direction)
{
    return vec3_dot(vec3_abs(basis_to_local(&box->axes, direction)), box->half_size_cm);
}

static Vec3 box_nearest(const Box *box, Vec3 point_cm)
{
    Vec3 local = basis_to_local(&box->axes, vec3_sub(point_cm, box->centre_cm));
    local = vec3_min(vec3_max(local, vec3_scale(box->half_size_cm, -1)), box->half_size_cm);
    return vec3_add(box->centre_cm, basis_to_world(&box->axes, local));
}

static bool report(Overlap found, Overlap *overlap)
{
    if (found.depth_cm > DEPTH_MIN_CM)
        *overlap = found;
    return found.depth_cm > DEPTH_MIN_CM;
}

Bounds overlap_pawn_bounds(Vec3 pawn_cm)
{
    return bounds_around(pawn_cm, CAPSULE_HALF_SIZE_CM);
}

bool overlap_pawns(Vec3 a_cm, Vec3 b_cm, Overlap *overlap)
{
    Vec3 apart = vec3_sub(b_cm, a_cm);
    Vec3 between_axes = {apart.x, apart.y, greater(fabs(apart.z) - 2 * CAPSULE_HALF_AXIS_CM, 0)};
    double depth_cm = 2 * CAPSULE_RADIUS_CM - vec3_length(between_axes);
    return report((Overlap){vec3_along(a_cm, apart, 0.5), depth_cm}, overlap);
}

// capsule_to_triangle does not look for this.
static bool axis_pierces(Vec3 centre_cm, const Vec3 corners_cm[3], Vec3 *point_cm)
{
    Vec3 normal =
        vec3_cross(vec3_sub(corners_cm[1], corners_cm[0]), vec3_sub(corners_cm[2], corners_cm[0]));
    if (normal.z == 0)
        return false;
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_sub(corners_cm[(i + 1) % 3], corners_cm[i]);
        if (vec3_cross(edge, vec3_sub(centre_cm, corners_cm[i])).z * normal.z < 0)
            return false;
    }
    double rise_cm = vec3_dot(vec3_sub(corners_cm[0], centre_cm), normal) / normal.z;
    *point_cm = vec3_add(centre_cm, (Vec3){0, 0, rise_cm});
    return fabs(rise_cm) <= CAPSULE_HALF_AXIS_CM;
}

static Overlap pawn_in_triangle(Vec3 pawn_cm, const Actor *actor, const Triangle *triangle)
{
    Vec3 corners_cm[3], point_cm;
    for (int i = 0; i < 3; i++)
        corners_cm[i] = actor_point_to_world(actor, actor->mesh->vertices[triangle->corners[i]]);
    if (axis_pierces(pawn_cm, corners_cm, &point_cm))
        return (Overlap){point_cm, CAPSULE_RADIUS_CM};
    Contact contact = capsule_to_triangle(pawn_cm, corners_cm);
    return (Overlap){contact.point_cm, -contact.gap_cm};
}

static Bounds pawn_bounds_in_mesh(Vec3 pawn_cm, const Actor *actor)
{
    Basis spread = {vec3_abs(actor->axes.forward), vec3_abs(actor->axes.right),
                    vec3_abs(actor->axes.up)};
    Vec3 offset = basis_to_local(&actor->axes, vec3_sub(pawn_cm, actor->pose.location_cm));
    return bounds_around(
        vec3_div(offset, actor->stretch),
        vec3_div(basis_to_local(&spread, CAPSULE_HALF_SIZE_CM), vec3_abs(actor->stretch)));
}

int64_t overlap_count_triangles(Vec3 pawn_cm, Vec3 move_cm, const Actor *actor)
{
    if (actor->mesh == &MESH_BOX || !actor_has_volume(actor))
        return 0;
    Bounds reach = pawn_bounds_in_mesh(pawn_cm, actor);
    Bounds before = pawn_bounds_in_mesh(vec3_sub(pawn_cm, move_cm), actor);
    reach = bounds_include(bounds_include(reach, before.min), before.max);
    int64_t count = 0;
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(actor->mesh); (node = mesh_walk_next(&walk));)
        if (bounds_overlap(&reach, &node->bounds) && !mesh_walk_enter(&walk, node))
            count += node->triangle_count;
    return count;
}

int64_t overlap_estimate_work(const Scene *scene, Vec3 pawn_cm, double reach_cm)
{
    enum {
        SWEEP_WORK = 20,
        ACTORS_PER_WORK = 16,
        SOLID_WORK = 10,
        TRIANGLE_WORK = 4
    };
    Vec3 corner_cm = {reach_cm, reach_cm, reach_cm};
    Bounds own = overlap_pawn_bounds(pawn_cm);
    Bounds reach = {vec3_sub(own.min, corner_cm), vec3_add(own.max, corner_cm)};
    int64_t work =
        SWEEP_WORK + ((int64_t)scene->actors.count - scene->destroyed_count) / ACTORS_PER_WORK;
    for (BroadPhaseWalk walk = scene_walk(scene, &reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &scene->actors.items[walk.slot];
        if (bounds_overlap(&reach, &actor->bounds) && (actor->flags & ACTOR_BLOCKS_PAWNS))
            work += SOLID_WORK +
                    TRIANGLE_WORK * overlap_count_triangles(vec3_add(pawn_cm, corner_cm),
                                                            vec3_scale(corner_cm, 2), actor);
    }
    return work;
}

static Overlap pawn_in_mesh(Vec3 pawn_cm, const Actor *actor)
{
    Bounds reach = pawn_bounds_in_mesh(pawn_cm, actor);
    Overlap deepest = {0};
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(actor->mesh); (node = mesh_walk_next(&walk));) {
        if (!bounds_overlap(&reach, &node->bounds) || mesh_walk_enter(&walk, node))
            continue;
        for (uint32_t i = 0; i < node->triangle_count; i++) {
            Overlap found =
                pawn_in_triangle(pawn_cm, actor, &actor->mesh->triangles[node->first_triangle + i]);
            if (found.depth_cm > deepest.depth_cm)
                deepest = found;
        }
    }
    return deepest;
}

bool overlap_pawn_and_actor(Vec3 pawn_cm, const Actor *actor, Overlap *overlap)
{
    Bounds reach = overlap_pawn_bounds(pawn_cm);
    if (!bounds_overlap(&reach, &actor->bounds) || !actor_has_volume(actor))
        return false;
    if (actor->mesh == &MESH_BOX) {
        Box box = box_around(actor);
        Vec3 offset = basis_to_local(&box.axes, vec3_sub(pawn_cm, box.centre_cm));
        Vec3 room = vec3_sub(box.half_size_cm, vec3_abs(offset));
        double inside_cm = lesser(lesser(room.x, room.y), room.z);
        if (inside_cm >= 0)
            return report((Overlap){pawn_cm, inside_cm + CAPSULE_RADIUS_CM}, overlap);
    }
    if (actor->mesh->shape != SHAPE_TRIANGLES &&
        round_mesh_contains(actor->mesh, bounds_centre(pawn_bounds_in_mesh(pawn_cm, actor))))
        return report((Overlap){pawn_cm, CAPSULE_RADIUS_CM}, overlap);
    return report(pawn_in_mesh(pawn_cm, actor), overlap);
}

static double depth_along(const Box *a, const Box *b, Vec3 axis)
{
    if (vec3_length(axis) < PARALLEL_SINE)
        return INFINITY;
    axis = vec3_unit(axis);
    double apart_cm = fabs(vec3_dot(vec3_sub(b->centre_cm, a->centre_cm), axis));
    return box_reach_cm(a, axis) + box_reach_cm(b, axis) - apart_cm;
}

// Separating axis test: two boxes are apart only if they are along a face's normal, or across an
// edge of each.
static double boxes_depth_cm(const Box *a, const Box *b)
{
    const Vec3 of_a[] = {a->axes.forward, a->axes.right, a->axes.up};
    const Vec3 of_b[] = {b->axes.forward, b->axes.right, b->axes.up};
    double depth_cm = INFINITY;
    for (int i = 0; i < 3 && depth_cm > 0; i++) {
        depth_cm = lesser(depth_cm, lesser(depth_along(a, b, of_a[i]), depth_along(a, b, of_b[i])));
        for (int j = 0; j < 3; j++)
            depth_cm = lesser(depth_cm, depth_along(a, b, vec3_cross(of_a[i], of_b[j])));
    }
    return depth_cm;
}

bool overlap_actors(const Actor *a, const Actor *b, Overlap *overlap)
{
    if (!bounds_overlap(&a->bounds, &b->bounds) || !actor_has_volume(a) || !actor_has_volume(b))
        return false;
    Box box_a = box_around(a), box_b = box_around(b);
    Bounds shared = {vec3_max(a->bounds.min, b->bounds.min),
                     vec3_min(a->bounds.max, b->bounds.max)};
    Overlap found = {bounds_centre(shared), boxes_depth_cm(&box_a, &box_b)};
    // Stepping from each box to the other closes in on the space that they share.
    for (int i = 0; i < 4 && found.depth_cm > 0; i++)
        found.point_cm = box_nearest(&box_a, box_nearest(&box_b, found.point_cm));
    return report(found, overlap);
}

bool overlap_pawn_swept(Vec3 pawn_cm, Vec3 pawn_move_cm, const Actor *actor, Vec3 actor_move_cm,
                        Overlap *overlap, double *fraction)
{
    Vec3 move_cm = vec3_sub(pawn_move_cm, actor_move_cm), from_cm = vec3_sub(pawn_cm, move_cm);
    Actor solid = *actor;
    solid.flags = ACTOR_BLOCKS_PAWNS;
    SweepHit touch = sweep_capsule(&(Scene){.actors = {&solid, 1}}, from_cm, move_cm);
    Overlap at_start;
    if (touch.actor == ACTOR_NONE || overlap_pawn_and_actor(from_cm, actor, &at_start))
        return false;
    // The sweep stops just short of touching. The shallower the angle, the later the overlap.
    for (int beyond_cm = 1; beyond_cm <= 64; beyond_cm *= 4) {
        *fraction = lesser(touch.fraction + beyond_cm / vec3_length(move_cm), 1);
        if (overlap_pawn_and_actor(vec3_along(from_cm, move_cm, *fraction), actor, overlap)) {
            overlap->point_cm = vec3_along(overlap->point_cm, actor_move_cm, *fraction - 1);
            return true;
        }
    }
    return false;
}

// Fractions of a move.
typedef struct Interval {
    double enter, leave;
} Interval;

// Narrows it to when the boxes overlap along the axis. `b` has moved by `move_cm` relative to `a`.
static void narrow_along(const Box *a, const Box *b, Vec3 move_cm, Vec3 axis, Interval *interval)
{
    if (vec3_length(axis) < PARALLEL_SINE)
        return;
    axis = vec3_unit(axis);
    double speed_cm = vec3_dot(move_cm, axis);
    double start_cm = vec3_dot(vec3_sub(b->centre_cm, a->centre_cm), axis) - speed_cm;
    double reach_cm = box_reach_cm(a, axis) + box_reach_cm(b, axis) - DEPTH_MIN_CM;
    if (speed_cm != 0) {
        double low = (-reach_cm - start_cm) / speed_cm, high = (reach_cm - start_cm) / speed_cm;
        interval->enter = greater(interval->enter, lesser(low, high));
        interval->leave = lesser(interval->leave, greater(low, high));
    } else if (fabs(start_cm) >= reach_cm) {
        interval->leave = 0;
    }
}

static Actor actor_earlier(const Actor *actor, Vec3 move_cm, double fraction)
{
    Actor earlier = *actor;
    earlier.pose.location_cm = vec3_along(actor->pose.location_cm, move_cm, fraction - 1);
    actor_set_pose(&earlier, earlier.pose);
    return earlier;
}

bool overlap_actors_swept(const Actor *a, Vec3 a_move_cm, const Actor *b, Vec3 b_move_cm,
                          Overlap *overlap, double *fraction)
{
    Box box_a = box_around(a), box_b = box_around(b);
    Vec3 move_cm = vec3_sub(b_move_cm, a_move_cm);
    const Vec3 of_a[] = {a->axes.forward, a->axes.right, a->axes.up};
    const Vec3 of_b[] = {b->axes.forward, b->axes.right, b->axes.up};
    Interval shared = {0, 1};
    for (int i = 0; i < 3 && shared.enter < shared.leave; i++) {
        narrow_along(&box_a, &box_b, move_cm, of_a[i], &shared);
        narrow_along(&box_a, &box_b, move_cm, of_b[i], &shared);
        for (int j = 0; j < 3; j++)
            narrow_along(&box_a, &box_b, move_cm, vec3_cross(of_a[i], of_b[j]), &shared);
    }
    if (shared.enter == 0 || shared.enter >= shared.leave)
        return false;
    // 1 cm in, as for a pawn.
    *fraction = lesser(shared.enter + 1 / vec3_length(move_cm), (shared.enter + shared.leave) / 2);
    Actor a_then = actor_earlier(a, a_move_cm, *fraction);
    Actor b_then = actor_earlier(b, b_move_cm, *fraction);
    return overlap_actors(&a_then, &b_then, overlap);
}
