// Finds the pixels that each triangle of a mesh covers. It serves both the picture and the
// shadows, and knows of neither.
#pragma once

#include "common/render/view.h"

// The points for which dot(normal, point) + offset is not negative.
typedef struct HalfSpace {
    Vec3 normal;
    double offset;
} HalfSpace;

// Where a mesh is drawn: its point p lies at origin_cm + basis_to_world(axes, p) in the world.
typedef struct Placement {
    Basis axes; // of any length, and flat for a shadow
    Vec3 origin_cm;
    bool mirrored;  // front faces wind the other way
    HalfSpace kept; // in the mesh's space; a zeroed one keeps everything
} Placement;

// The pixels whose centres lie in one triangle: on each row from `top` up to `bottom`, the columns
// from left[y] up to right[y]. A row is empty unless left[y] < right[y].
typedef struct Coverage {
    int top, bottom;
    int left[IMAGE_SIDE_MAX], right[IMAGE_SIDE_MAX];
    double nearest_cm, farthest_cm; // along the view axis
} Coverage;

typedef void RasterVisitor(void *context, const Triangle *triangle, const Coverage *coverage);

Placement placement_of_actor(const Actor *actor);

// Visits, in the mesh's order, each triangle that faces the eye and covers a pixel. Triangles that
// share an edge leave no pixel out between them. `coverage` is scratch memory.
void raster_mesh(const View *view, const Mesh *mesh, const Placement *placement, Coverage *coverage,
                 RasterVisitor *visit, void *context);
