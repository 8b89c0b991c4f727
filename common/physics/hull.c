#include "common/physics/hull.h"

#include "common/physics/polytope.h"

// Smaller bumps are left out, and triangles that are this near to one plane make one face.
#define FLATNESS_CM 1e-3

_Static_assert(PHYSICS_HULL_VERTICES_MAX <= 32, "each vertex needs a bit");
_Static_assert(PHYSICS_HULL_VERTICES_MAX <= POLYTOPE_VERTICES_MAX, "a hull starts as a polytope");

typedef struct StretchedMesh {
    const Mesh *mesh;
    Vec3 stretch;
    int64_t work;
} StretchedMesh;

static SupportPoint mesh_support(void *set, Vec3 direction)
{
    StretchedMesh *stretched = set;
    const Mesh *mesh = stretched->mesh;
    Vec3 along = vec3_mul(direction, stretched->stretch), best = {0, 0, 0};
    double farthest = -INFINITY;
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(mesh); (node = mesh_walk_next(&walk));) {
        stretched->work++;
        double reach = vec3_dot(bounds_centre(node->bounds), along) +
                       vec3_dot(bounds_half_size(node->bounds), vec3_abs(along));
        if (reach <= farthest || mesh_walk_enter(&walk, node))
            continue;
        stretched->work++;
        for (uint32_t i = 0; i < 3 * node->triangle_count; i++) {
            const Triangle *triangle = &mesh->triangles[node->first_triangle + i / 3];
            Vec3 vertex = mesh->vertices[triangle->corners[i % 3]];
            if (vec3_dot(vertex, along) > farthest) {
                farthest = vec3_dot(vertex, along);
                best = vertex;
            }
        }
    }
    return (SupportPoint){vec3_mul(best, stretched->stretch)};
}

// Quickhull, with the farthest vertex of all first, so that stopping early loses least.
static void grow(Polytope *polytope, StretchedMesh *mesh)
{
    // The farthest point beyond each face that has been looked at.
    typedef struct Beyond {
        Vec3 normal;
        SupportPoint vertex;
    } Beyond;
    Array(Beyond) known = {0};
    while (polytope->vertex_count < PHYSICS_HULL_VERTICES_MAX) {
        SupportPoint best = {0};
        double farthest = FLATNESS_CM;
        for (int i = 0; i < polytope->face_count; i++) {
            const PolytopeFace *face = &polytope->faces[i];
            size_t k = 0;
            while (k < known.count &&
                   vec3_square(vec3_sub(known.items[k].normal, face->normal)) > 0)
                k++;
            if (k == known.count)
                array_push(&known, (Beyond){face->normal, mesh_support(mesh, face->normal)});
            mesh->work += 1 + (int64_t)k / 16;
            double height = vec3_dot(known.items[k].vertex.point, face->normal) - face->offset;
            if (height > farthest) {
                farthest = height;
                best = known.items[k].vertex;
            }
        }
        if (farthest == FLATNESS_CM || !polytope_add(polytope, best))
            break;
    }
    array_free(&known);
}

// Sums over the tetrahedra between each face and one vertex.
static void measure(Hull *hull, const Polytope *polytope)
{
    Vec3 apex = polytope->vertices[0].point, moment = {0, 0, 0};
    Tensor spread = {0};
    double volume = 0;
    for (int i = 0; i < polytope->face_count; i++) {
        Vec3 p[4];
        for (int j = 0; j < 3; j++)
            p[j] = vec3_sub(polytope->vertices[polytope->faces[i].corners[j]].point, apex);
        p[3] = vec3_add(vec3_add(p[0], p[1]), p[2]);
        double part = vec3_dot(p[0], vec3_cross(p[1], p[2])) / 6;
        volume += part;
        moment = vec3_along(moment, p[3], part / 4);
        for (int j = 0; j < 4; j++)
            spread = tensor_add_outer(spread, p[j], part / 20);
    }
    Vec3 centre = vec3_scale(moment, 1 / volume);
    spread = tensor_add_outer(spread, centre, -volume);
    double trace = (spread.x.x + spread.y.y + spread.z.z) / volume;
    hull->inertia_cm2 = (Tensor){vec3_along((Vec3){trace, 0, 0}, spread.x, -1 / volume),
                                 vec3_along((Vec3){0, trace, 0}, spread.y, -1 / volume),
                                 vec3_along((Vec3){0, 0, trace}, spread.z, -1 / volume)};
    hull->centre_cm = vec3_add(apex, centre);
}

// Lists the face's vertices by their angle about its middle.
static void order_corners(const Hull *hull, HullFace *face)
{
    Vec3 middle = {0, 0, 0};
    for (uint32_t mask = face->vertex_mask; mask; mask &= mask - 1)
        middle = vec3_along(middle, hull->vertices[__builtin_ctz(mask)],
                            1.0 / __builtin_popcount(face->vertex_mask));
    Vec3 u = vec3_perpendicular(face->normal), v = vec3_cross(face->normal, u);
    double angles[PHYSICS_HULL_VERTICES_MAX];
    for (uint32_t mask = face->vertex_mask; mask; mask &= mask - 1) {
        Vec3 offset = vec3_sub(hull->vertices[__builtin_ctz(mask)], middle);
        double angle = atan2_deg(vec3_dot(offset, v), vec3_dot(offset, u));
        int i = face->corner_count++;
        for (; i > 0 && angles[i - 1] > angle; i--) {
            angles[i] = angles[i - 1];
            face->corners[i] = face->corners[i - 1];
        }
        angles[i] = angle;
        face->corners[i] = (uint8_t)__builtin_ctz(mask);
    }
}

static void add_face(Hull *hull, Vec3 normal, double offset)
{
    HullFace face = {normal};
    for (int i = 0; i < hull->vertex_count; i++)
        if (vec3_dot(hull->vertices[i], normal) > offset - FLATNESS_CM)
            face.vertex_mask |= 1U << i;
    for (int i = 0; i < hull->face_count; i++)
        if ((face.vertex_mask & ~hull->faces[i].vertex_mask) == 0)
            return;
    if (hull->face_count == HULL_FACES_MAX)
        return;
    order_corners(hull, &face);
    hull->faces[hull->face_count++] = face;
}

bool hull_build(Hull *hull, const Mesh *mesh, Vec3 stretch, int64_t *work)
{
    StretchedMesh stretched = {mesh, stretch};
    Polytope polytope;
    Vec3 across;
    bool solid = polytope_start(&polytope, mesh_support, &stretched, FLATNESS_CM, &across);
    if (solid)
        grow(&polytope, &stretched);
    *work += stretched.work;
    if (!solid)
        return false;

    *hull = (Hull){.vertex_count = polytope.vertex_count, .inner_radius_cm = INFINITY};
    measure(hull, &polytope);
    for (int i = 0; i < polytope.vertex_count; i++)
        hull->vertices[i] = vec3_sub(polytope.vertices[i].point, hull->centre_cm);
    for (int i = 0; i < polytope.face_count; i++) {
        const PolytopeFace *face = &polytope.faces[i];
        double offset = face->offset - vec3_dot(face->normal, hull->centre_cm);
        hull->inner_radius_cm = lesser(hull->inner_radius_cm, offset);
        add_face(hull, face->normal, offset);
    }
    // The centre of a tetrahedron is a quarter of the way up, and that of no convex shape is lower.
    return hull->inner_radius_cm >= PHYSICS_SIZE_MIN_CM / 4;
}
