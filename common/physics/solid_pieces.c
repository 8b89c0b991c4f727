#include "common/physics/solid_pieces.h"

// Surfaces whose heights differ by less are one surface.
#define FLUSH_CM 0.1
// A body that is no deeper in a surface is on it. A slope's limit is lower, so that a body does not
// climb the edge of a thin board.
#define ON_SURFACE_CM 2.0
#define ON_SLOPE_CM 0.3
#define SAME_DIRECTION 0.99999
#define SLOPE_COSINE_MIN 0.2
#define PLANES_MAX 8
// A path ends once it is this deep in a solid.
#define BLOCKED_CM 2.0

typedef struct Plane {
    Vec3 normal;
    double offset_cm;
} Plane;

static void try_piece(Physics *physics, const Probe *probe, Piece *piece)
{
    if (!shapes_approach(probe->shape, &piece->shape, piece->motion_cm, piece->margin_cm,
                         &piece->approach, &physics->work))
        return;
    Vec3 normal = piece->approach.separation.normal;
    piece->is_face = vec3_dot(shape_face_normal(&piece->shape, normal), normal) > SAME_DIRECTION;
    array_push(&physics->workspace->pieces, *piece);
}

// Bounds, in the mesh's own units, of all that the body may reach.
static Bounds reach_in_mesh(const Probe *probe, const Piece *piece)
{
    const Solid *solid = piece->solid;
    Bounds reach =
        bounds_widen(bounds_sweep(probe->bounds, piece->motion_cm), greater(piece->margin_cm, 0));
    const Basis *axes = &solid->axes;
    Basis spread = {vec3_abs(axes->forward), vec3_abs(axes->right), vec3_abs(axes->up)};
    Vec3 centre = basis_to_local(axes, vec3_sub(bounds_centre(reach), solid->location_cm));
    Vec3 half_size = basis_to_local(&spread, bounds_half_size(reach));
    return bounds_around(vec3_div(centre, solid->stretch),
                         vec3_abs(vec3_div(half_size, solid->stretch)));
}

static void try_triangles(Physics *physics, const Probe *probe, Piece *piece)
{
    const Solid *solid = piece->solid;
    const Mesh *mesh = solid->mesh;
    Bounds reach = reach_in_mesh(probe, piece);
    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(mesh);
         step_is_within_limits(physics) && (node = mesh_walk_next(&walk));) {
        physics->work++;
        if (!bounds_overlap(&reach, &node->bounds) || mesh_walk_enter(&walk, node))
            continue;
        for (uint32_t i = 0; i < node->triangle_count; i++) {
            const uint32_t *indices = mesh->triangles[node->first_triangle + i].corners;
            Vec3 corners[3];
            Bounds bounds = BOUNDS_EMPTY;
            for (int j = 0; j < 3; j++) {
                corners[j] = mesh->vertices[indices[j]];
                bounds = bounds_include(bounds, corners[j]);
            }
            physics->work++;
            if (!bounds_overlap(&reach, &bounds))
                continue;
            for (int j = 0; j < 3; j++)
                corners[j] =
                    vec3_add(solid->location_cm,
                             basis_to_world(&solid->axes, vec3_mul(corners[j], solid->stretch)));
            if (shape_triangle(corners, &piece->shape))
                try_piece(physics, probe, piece);
        }
    }
}

static void try_solid(Physics *physics, const Probe *probe, const Solid *solid)
{
    Vec3 swing_cm =
        vec3_cross(solid->turn_rad, vec3_sub(probe->shape->centre_cm, solid->location_cm));
    Piece piece = {
        solid,
        .motion_cm = vec3_sub(probe->motion_cm, vec3_add(solid->motion_cm, swing_cm)),
        .margin_cm = probe->margin_cm + CONTACT_MARGIN_CM +
                     vec3_length(solid->turn_rad) * probe->body->outer_radius_cm,
    };
    if (solid->mesh != &MESH_BOX) {
        try_triangles(physics, probe, &piece);
        return;
    }
    piece.shape = shape_primitive(CONVEX_BOX, solid->location_cm, &solid->axes,
                                  vec3_scale(vec3_abs(solid->stretch), 0.5));
    try_piece(physics, probe, &piece);
}

static Plane plane_of(const Shape *shape, Vec3 normal)
{
    return (Plane){normal, vec3_dot(shape_support(shape, normal), normal)};
}

static double height_above(const Shape *shape, Plane plane)
{
    return vec3_dot(shape_support(shape, vec3_negate(plane.normal)), plane.normal) -
           plane.offset_cm;
}

// The body cannot pass the plane of a face that it has a contact with. So it cannot meet, edge on,
// a piece that lies flush with that plane, or a slope that rises from it.
static void correct_normal(const Probe *probe, Plane plane, Piece *piece)
{
    Separation *nearest = &piece->approach.separation;
    if (vec3_dot(nearest->normal, plane.normal) > SAME_DIRECTION)
        return;
    double top_cm = plane_of(&piece->shape, plane.normal).offset_cm - plane.offset_cm;
    if (fabs(top_cm) <= FLUSH_CM) {
        nearest->normal = plane.normal;
        piece->is_flush = true;
        return;
    }
    double height_cm =
        vec3_dot(vec3_along(nearest->point_cm, nearest->normal, -nearest->distance_cm),
                 plane.normal) -
        plane.offset_cm;
    if (piece->is_flush || top_cm < 0 || height_cm > ON_SLOPE_CM)
        return;
    Vec3 slope = shape_face_normal(&piece->shape, plane.normal);
    if (vec3_dot(slope, plane.normal) > SLOPE_COSINE_MIN &&
        height_above(probe->shape, plane_of(&piece->shape, slope)) > -ON_SLOPE_CM) {
        nearest->normal = slope;
        piece->is_face = true;
    }
}

// Floors go first, since the side of the next floor box is also a face.
static Piece *next_plane(Workspace *workspace)
{
    Piece *best = NULL;
    array_for_each (piece, &workspace->pieces)
        if (piece->is_face && !piece->is_flush && !piece->was_plane &&
            (!best || piece->approach.separation.normal.z > best->approach.separation.normal.z))
            best = piece;
    return best;
}

static void correct_normals(Physics *physics, const Probe *probe)
{
    Workspace *workspace = physics->workspace;
    Piece *face;
    for (int i = 0;
         i < PLANES_MAX && step_is_within_limits(physics) && (face = next_plane(workspace)); i++) {
        face->was_plane = true;
        Plane plane = plane_of(&face->shape,
                               shape_face_normal(&face->shape, face->approach.separation.normal));
        if (height_above(probe->shape, plane) < -ON_SURFACE_CM)
            continue;
        physics->work += 2 * (int64_t)workspace->pieces.count;
        array_for_each (piece, &workspace->pieces) {
            if (piece->is_face &&
                vec3_dot(piece->approach.separation.normal, plane.normal) > SAME_DIRECTION &&
                fabs(plane_of(&piece->shape, plane.normal).offset_cm - plane.offset_cm) <= FLUSH_CM)
                piece->was_plane = true;
            else
                correct_normal(probe, plane, piece);
        }
    }
}

static double blocked_fraction(const Workspace *workspace)
{
    double first = 1;
    array_for_each (piece, &workspace->pieces) {
        const Approach *approach = &piece->approach;
        double closing_cm = -vec3_dot(approach->separation.normal, piece->motion_cm);
        double beyond_cm = closing_cm * (1 - approach->fraction) - approach->separation.distance_cm;
        if (closing_cm > 0 && beyond_cm > BLOCKED_CM &&
            approach->separation.distance_cm > -BLOCKED_CM && !piece->is_flush)
            first = lesser(first, 1 - (beyond_cm - BLOCKED_CM) / closing_cm);
    }
    return first;
}

double solid_pieces_find(Physics *physics, const Scene *scene, const Probe *probe)
{
    Workspace *workspace = physics->workspace;
    const Body *own = probe->body;
    Bounds reach = bounds_widen(bounds_sweep(probe->bounds, probe->motion_cm),
                                greater(probe->margin_cm + CONTACT_MARGIN_CM, 0));
    workspace->near.count = workspace->pieces.count = 0;
    solids_find_near(physics, scene, &workspace->moving, &reach, &workspace->near);
    array_for_each (solid, &workspace->near) {
        bool is_frame = own->hinged && bounds_overlap(&own->hinge.frame, &solid->bounds) &&
                        !find_by_id(&workspace->moving, solid->id);
        if (!is_frame && step_is_within_limits(physics))
            try_solid(physics, probe, solid);
    }
    if (workspace->pieces.count > 1)
        correct_normals(physics, probe);

    double blocked = blocked_fraction(workspace);
    if (blocked == 1)
        return 1;
    Piece *kept = workspace->pieces.items;
    array_for_each (piece, &workspace->pieces)
        if (piece->approach.fraction <= blocked)
            *kept++ = *piece;
    workspace->pieces.count = (size_t)(kept - workspace->pieces.items);
    return blocked;
}
