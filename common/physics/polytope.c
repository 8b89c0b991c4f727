#include "common/physics/polytope.h"

#include <string.h>

#include "common/physics/algebra.h"

// A point that is nearer to a face's plane lies in it.
#define COPLANAR_CM 1e-8

typedef struct Edge {
    uint8_t from, to;
} Edge;

static PolytopeFace make_face(const Polytope *polytope, int a, int b, int c)
{
    Vec3 corner = polytope->vertices[a].point;
    Vec3 normal = vec3_unit(vec3_cross(vec3_sub(polytope->vertices[b].point, corner),
                                       vec3_sub(polytope->vertices[c].point, corner)));
    return (PolytopeFace){normal, vec3_dot(normal, corner), {(uint8_t)a, (uint8_t)b, (uint8_t)c}};
}

// Adds the vertex that is farthest from the first, either way along the axis.
static bool add_farthest(Polytope *polytope, SupportFunction *support, void *set, Vec3 axis,
                         double thickness)
{
    SupportPoint high = support(set, axis), low = support(set, vec3_negate(axis));
    double level = vec3_dot(polytope->vertices[0].point, axis);
    double above = vec3_dot(high.point, axis) - level, below = level - vec3_dot(low.point, axis);
    polytope->vertices[polytope->vertex_count++] = above >= below ? high : low;
    return above + below > thickness;
}

bool polytope_start(Polytope *polytope, SupportFunction *support, void *set, double thickness,
                    Vec3 *across)
{
    SupportPoint *vertices = polytope->vertices;
    vertices[0] = support(set, (Vec3){0.3, 0.2, -1});
    polytope->vertex_count = 1;
    *across = (Vec3){0, 0, 1};
    if (!add_farthest(polytope, support, set, *across, thickness))
        return false;
    *across = vec3_perpendicular(vec3_sub(vertices[1].point, vertices[0].point));
    if (!add_farthest(polytope, support, set, *across, thickness))
        return false;
    PolytopeFace base = make_face(polytope, 0, 1, 2);
    *across = base.normal;
    if (!add_farthest(polytope, support, set, *across, thickness))
        return false;

    int b = vec3_dot(base.normal, vertices[3].point) > base.offset ? 2 : 1, c = 3 - b;
    polytope->faces[0] = make_face(polytope, 0, b, c);
    polytope->faces[1] = make_face(polytope, b, 0, 3);
    polytope->faces[2] = make_face(polytope, c, b, 3);
    polytope->faces[3] = make_face(polytope, 0, c, 3);
    polytope->face_count = 4;
    return true;
}

// An edge between two removed faces comes once in each direction, and cancels.
static int add_to_horizon(Edge *horizon, int count, Edge edge)
{
    for (int i = 0; i < count; i++)
        if (horizon[i].from == edge.to && horizon[i].to == edge.from) {
            horizon[i] = horizon[count - 1];
            return count - 1;
        }
    horizon[count] = edge;
    return count + 1;
}

bool polytope_add(Polytope *polytope, SupportPoint vertex)
{
    if (polytope->vertex_count == POLYTOPE_VERTICES_MAX)
        return false;
    PolytopeFace faces[POLYTOPE_FACES_MAX];
    Edge horizon[3 * POLYTOPE_FACES_MAX];
    int face_count = 0, edge_count = 0;
    for (int i = 0; i < polytope->face_count; i++) {
        const PolytopeFace *face = &polytope->faces[i];
        if (vec3_dot(face->normal, vertex.point) - face->offset <= COPLANAR_CM) {
            faces[face_count++] = *face;
            continue;
        }
        for (int j = 0; j < 3; j++)
            edge_count = add_to_horizon(horizon, edge_count,
                                        (Edge){face->corners[j], face->corners[(j + 1) % 3]});
    }
    if (edge_count == 0 || face_count + edge_count > POLYTOPE_FACES_MAX)
        return false;

    polytope->vertices[polytope->vertex_count] = vertex;
    for (int i = 0; i < edge_count; i++) {
        PolytopeFace face =
            make_face(polytope, horizon[i].from, horizon[i].to, polytope->vertex_count);
        if (vec3_square(face.normal) == 0)
            return false;
        faces[face_count++] = face;
    }
    memcpy(polytope->faces, faces, (size_t)face_count * sizeof *faces);
    polytope->face_count = face_count;
    polytope->vertex_count++;
    return true;
}
