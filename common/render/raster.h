// The rasteriser: culls and clips a mesh, and finds the pixels that each triangle covers. It serves
// both the image and the shadows, and knows of neither.
#pragma once

#include "common/render/clusters.h"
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
    bool two_sided; // back faces count too
    HalfSpace kept; // in the mesh's space; a zeroed one keeps everything
} Placement;

typedef struct Rasteriser {
    const ClusterKernels *kernels;
    // Scratch memory.
    Cluster cluster;
    Coverage coverage;
} Rasteriser;

typedef struct RasterVisitor {
    // Whether triangles within the patch, and no nearer than this, could change a pixel.
    bool (*may_matter)(void *context, Patch patch, double nearest_cm);
    // Only for a two-sided mesh. Returns the triangles that it leaves to `visit`.
    TriangleSet (*visit_micro_triangles)(void *context, const Cluster *cluster, TriangleSet set);
    void (*visit)(void *context, uint32_t triangle, const Coverage *coverage);
    void *context;
} RasterVisitor;

Placement placement_of_actor(const Actor *actor);
Projection raster_projection(const View *view, const Placement *placement);

// Whether anything within that box in the world may matter to the visitor.
bool raster_box_may_matter(const View *view, Bounds bounds_cm, RasterVisitor visitor);

// Visits the triangles that cover a pixel and may matter, roughly from near to far. Triangles that
// share an edge leave no pixel out between them.
void raster_mesh(Rasteriser *rasteriser, const View *view, const Mesh *mesh,
                 const Placement *placement, RasterVisitor visitor);
