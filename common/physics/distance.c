#include "common/physics/distance.h"

#include "common/physics/polytope.h"

#define GJK_ITERATIONS_MAX 24
#define GJK_TOLERANCE_CM 1e-5
#define EPA_TOLERANCE_CM 1e-3
#define TOUCHING_CM 1e-6
// A shallower overlap with a face is taken to be the least, without trying other directions.
#define SHALLOW_CM 1.0
#define FACE_TOLERANCE_CM 0.05
#define ADVANCEMENTS_MAX 8
// Conservative advancement aims for the first distance, and is content with the second.
#define ADVANCE_TO_CM 0.05
#define NEAR_CM 0.5

// The Minkowski difference of two cores.
typedef struct Difference {
    const Shape *a, *b;
    int64_t *work;
} Difference;

typedef struct Simplex {
    int count;
    SupportPoint vertices[3];
    double weights[3];
    Vec3 nearest; // to the origin
} Simplex;

static SupportPoint difference_support(void *set, Vec3 direction)
{
    Difference *difference = set;
    *difference->work += 3;
    Vec3 on_a = shape_core_support(difference->a, direction);
    return (SupportPoint){vec3_sub(on_a, shape_core_support(difference->b, vec3_negate(direction))),
                          on_a};
}

static void nearest_of_segment(const SupportPoint *a, const SupportPoint *b, Simplex *simplex)
{
    Vec3 edge = vec3_sub(b->point, a->point);
    double along = -vec3_dot(a->point, edge), square = vec3_square(edge);
    if (along <= 0 || along >= square) {
        simplex->count = 1;
        simplex->vertices[0] = along <= 0 ? *a : *b;
        simplex->weights[0] = 1;
        simplex->nearest = simplex->vertices[0].point;
        return;
    }
    simplex->count = 2;
    simplex->vertices[0] = *a;
    simplex->vertices[1] = *b;
    simplex->weights[1] = along / square;
    simplex->weights[0] = 1 - simplex->weights[1];
    simplex->nearest = vec3_along(a->point, edge, simplex->weights[1]);
}

static void nearest_of_triangle(const SupportPoint *a, const SupportPoint *b, const SupportPoint *c,
                                Simplex *simplex)
{
    const SupportPoint *corners[] = {a, b, c, a, b};
    Vec3 normal = vec3_cross(vec3_sub(b->point, a->point), vec3_sub(c->point, a->point));
    double areas[3], least = INFINITY;
    for (int i = 0; i < 3; i++) {
        Vec3 from = corners[i + 1]->point;
        areas[i] = vec3_dot(normal, vec3_cross(from, vec3_sub(corners[i + 2]->point, from)));
        if (areas[i] > 0)
            continue;
        Simplex edge;
        nearest_of_segment(corners[i + 1], corners[i + 2], &edge);
        if (vec3_square(edge.nearest) < least) {
            least = vec3_square(edge.nearest);
            *simplex = edge;
        }
    }
    if (least < INFINITY)
        return;
    double scale = 1 / (areas[0] + areas[1] + areas[2]);
    *simplex = (Simplex){3,
                         {*a, *b, *c},
                         {areas[0] * scale, areas[1] * scale, areas[2] * scale},
                         vec3_scale(normal, vec3_dot(normal, a->point) / vec3_square(normal))};
}

// The part of the simplex and a new vertex that is nearest to the origin. Returns false if they
// enclose it.
static bool extend(const Simplex *simplex, const SupportPoint *vertex, Simplex *next)
{
    const SupportPoint *old = simplex->vertices;
    if (simplex->count == 1) {
        nearest_of_segment(&old[0], vertex, next);
        return true;
    }
    if (simplex->count == 2) {
        nearest_of_triangle(&old[0], &old[1], vertex, next);
        return true;
    }
    double least = INFINITY;
    for (int i = 0; i < 3; i++) {
        const SupportPoint *b = &old[(i + 1) % 3], *c = &old[(i + 2) % 3];
        Vec3 top = vertex->point;
        Vec3 normal = vec3_cross(vec3_sub(b->point, top), vec3_sub(c->point, top));
        if (vec3_dot(normal, top) * vec3_dot(normal, vec3_sub(old[i].point, top)) < 0)
            continue;
        Simplex face;
        nearest_of_triangle(b, c, vertex, &face);
        if (vec3_square(face.nearest) < least) {
            least = vec3_square(face.nearest);
            *next = face;
        }
    }
    return least < INFINITY;
}

static Vec3 simplex_source(const Simplex *simplex)
{
    Vec3 point = {0, 0, 0};
    for (int i = 0; i < simplex->count; i++)
        point = vec3_along(point, simplex->vertices[i].source, simplex->weights[i]);
    return point;
}

// The Gilbert-Johnson-Keerthi algorithm (GJK). Returns false if the cores touch.
static bool cores_distance(Difference *difference, Vec3 guess, double limit_cm, Separation *result)
{
    SupportPoint first = difference_support(difference, vec3_negate(guess));
    Simplex simplex = {1, {first}, {1}, first.point};
    double distance = vec3_length(first.point);
    for (int i = 0; i < GJK_ITERATIONS_MAX && distance > TOUCHING_CM; i++) {
        SupportPoint vertex = difference_support(difference, vec3_negate(simplex.nearest));
        double at_least = vec3_dot(vertex.point, simplex.nearest) / distance;
        if (at_least > limit_cm) {
            *result = (Separation){at_least, vec3_scale(simplex.nearest, 1 / distance)};
            return true;
        }
        if (distance - at_least < GJK_TOLERANCE_CM)
            break;
        Simplex next = simplex;
        if (!extend(&simplex, &vertex, &next))
            return false;
        double next_distance = vec3_length(next.nearest);
        if (next_distance >= distance)
            break;
        simplex = next;
        distance = next_distance;
    }
    if (distance <= TOUCHING_CM)
        return false;
    *result =
        (Separation){distance, vec3_scale(simplex.nearest, 1 / distance), simplex_source(&simplex)};
    return true;
}

// The expanding polytope algorithm (EPA).
static Separation cores_overlap(Difference *difference)
{
    const Shape *a = difference->a, *b = difference->b;
    Polytope polytope;
    Vec3 across;
    if (!polytope_start(&polytope, difference_support, difference, TOUCHING_CM, &across)) {
        bool behind = vec3_dot(across, vec3_sub(a->centre_cm, b->centre_cm)) < 0;
        return (Separation){0, behind ? vec3_negate(across) : across, a->centre_cm};
    }
    PolytopeFace nearest;
    Separation result = {-INFINITY};
    for (bool growing = true; growing;) {
        *difference->work += 8 + polytope.face_count / 2;
        nearest = polytope.faces[0];
        for (int i = 1; i < polytope.face_count; i++)
            if (polytope.faces[i].offset < nearest.offset)
                nearest = polytope.faces[i];
        SupportPoint vertex = difference_support(difference, nearest.normal);
        double depth = vec3_dot(vertex.point, nearest.normal);
        if (-depth > result.distance_cm)
            result = (Separation){-depth, vec3_negate(nearest.normal), vertex.source};
        growing = depth - nearest.offset > EPA_TOLERANCE_CM && polytope_add(&polytope, vertex);
    }
    // Several triangles may share the nearest plane.
    double least = INFINITY;
    for (int i = 0; i < polytope.face_count; i++) {
        const PolytopeFace *face = &polytope.faces[i];
        if (vec3_dot(face->normal, result.normal) > -0.999)
            continue;
        Simplex simplex;
        nearest_of_triangle(&polytope.vertices[face->corners[0]],
                            &polytope.vertices[face->corners[1]],
                            &polytope.vertices[face->corners[2]], &simplex);
        if (vec3_square(simplex.nearest) < least) {
            least = vec3_square(simplex.nearest);
            result.point_cm = simplex_source(&simplex);
        }
    }
    return result;
}

// From the box's face that is most clear of the shape. Returns whether that settles it.
static bool box_face_separation(const Shape *shape, const Shape *box, double limit_cm,
                                Separation *result)
{
    const Vec3 axes[] = {box->axes.forward, box->axes.right, box->axes.up};
    Vec3 offset = vec3_sub(shape->centre_cm, box->centre_cm);
    int best = 0;
    result->distance_cm = -INFINITY;
    for (int i = 0; i < 3; i++) {
        double along = vec3_dot(offset, axes[i]);
        Vec3 normal = along < 0 ? vec3_negate(axes[i]) : axes[i];
        double reach =
            shape->kind == CONVEX_BOX
                ? vec3_dot(vec3_abs(basis_to_local(&shape->axes, normal)), shape->half_size_cm)
                : vec3_dot(vec3_sub(shape->centre_cm, shape_support(shape, vec3_negate(normal))),
                           normal);
        double distance = fabs(along) - reach - vec3_axis(box->half_size_cm, i);
        if (distance > result->distance_cm) {
            result->distance_cm = distance;
            result->normal = normal;
            best = i;
        }
    }
    result->point_cm = shape_support(shape, vec3_negate(result->normal));
    if (result->distance_cm > limit_cm)
        return true;
    Vec3 local = basis_to_local(&box->axes, vec3_sub(result->point_cm, box->centre_cm));
    Vec3 outside = vec3_sub(vec3_abs(local), box->half_size_cm);
    return result->distance_cm > -SHALLOW_CM &&
           vec3_axis(outside, (best + 1) % 3) < FACE_TOLERANCE_CM &&
           vec3_axis(outside, (best + 2) % 3) < FACE_TOLERANCE_CM;
}

static bool is_over_triangle(const Shape *triangle, Vec3 point_cm)
{
    Vec3 point = vec3_sub(point_cm, triangle->centre_cm);
    for (int i = 0; i < 3; i++) {
        Vec3 from = triangle->corners_cm[i], to = triangle->corners_cm[(i + 1) % 3];
        if (vec3_dot(vec3_cross(vec3_sub(to, from), vec3_sub(point, from)), triangle->normal) < 0)
            return false;
    }
    return true;
}

// The same as for a box, from the side of a triangle that the shape's centre is on.
static bool triangle_face_separation(const Shape *shape, const Shape *triangle, double limit_cm,
                                     Separation *result)
{
    result->normal = shape_face_normal(triangle, vec3_sub(shape->centre_cm, triangle->centre_cm));
    result->point_cm = shape_support(shape, vec3_negate(result->normal));
    result->distance_cm = vec3_dot(vec3_sub(result->point_cm, triangle->centre_cm), result->normal);
    return result->distance_cm > limit_cm ||
           (result->distance_cm > -SHALLOW_CM && is_over_triangle(triangle, result->point_cm));
}

Separation shapes_separation(const Shape *a, const Shape *b, double limit_cm, int64_t *work)
{
    *work += 3;
    Separation result = {.normal = vec3_sub(a->centre_cm, b->centre_cm)};
    if (b->kind == CONVEX_BOX && box_face_separation(a, b, limit_cm, &result))
        return result;
    if (b->kind == CONVEX_TRIANGLE && triangle_face_separation(a, b, limit_cm, &result))
        return result;
    Separation reverse;
    if (a->kind == CONVEX_BOX && b->kind != CONVEX_TRIANGLE &&
        box_face_separation(b, a, limit_cm, &reverse))
        return (Separation){reverse.distance_cm, vec3_negate(reverse.normal),
                            vec3_along(reverse.point_cm, reverse.normal, -reverse.distance_cm)};

    Separation from_face = result;
    Difference difference = {a, b, work};
    double radii_cm = a->radius_cm + b->radius_cm;
    if (!cores_distance(&difference, result.normal, limit_cm + radii_cm, &result))
        result = cores_overlap(&difference);
    result.distance_cm -= radii_cm;
    result.point_cm = vec3_along(result.point_cm, result.normal, -a->radius_cm);
    // A triangle has no inside, so the shortest way out may be through it. The centre's side is
    // right.
    if (b->kind == CONVEX_TRIANGLE && result.distance_cm < -SHALLOW_CM &&
        (vec3_dot(result.normal, from_face.normal) < -0.999 || is_over_triangle(b, a->centre_cm)))
        return from_face;
    return result;
}

// Conservative advancement.
bool shapes_approach(const Shape *a, const Shape *b, Vec3 motion_cm, double margin_cm,
                     Approach *approach, int64_t *work)
{
    Shape moved = *a;
    double length_cm = vec3_length(motion_cm), fraction = 0;
    for (int i = 1;; i++) {
        double left = 1 - fraction;
        Separation separation = shapes_separation(&moved, b, margin_cm + length_cm * left, work);
        double closing_cm = greater(-vec3_dot(separation.normal, motion_cm), 0);
        if (separation.distance_cm - closing_cm * left > margin_cm)
            return false;
        if (separation.distance_cm < NEAR_CM || closing_cm * left < NEAR_CM ||
            i == ADVANCEMENTS_MAX) {
            *approach = (Approach){separation, fraction};
            return true;
        }
        fraction = lesser(fraction + (separation.distance_cm - ADVANCE_TO_CM) / closing_cm, 1);
        moved.centre_cm = vec3_along(a->centre_cm, motion_cm, fraction);
    }
}
