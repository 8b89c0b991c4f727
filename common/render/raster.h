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

// The pixel centres between two slopes, each the greatest or the least that a box allows.
static inline Run centres_between(double low_cm, double high_cm, double per_nearest,
                                  double per_farthest, double centre_px, double margin_px, int side)
{
    double low = centre_px + lesser(low_cm * per_nearest, low_cm * per_farthest);
    double high = centre_px + greater(high_cm * per_nearest, high_cm * per_farthest);
    return (Run){first_centre_past(low - margin_px, 0, side),
                 first_centre_past(high + margin_px, 0, side)};
}

// Of a box in the view's axes, with so many pixels to a cm at its nearest. It may be empty.
static inline Patch patch_around(const View *view, Bounds seen, double per_nearest,
                                 double margin_px)
{
    double per_farthest = view->pinhole.fx / greater(seen.max.x, VIEW_NEAR_CM);
    Run columns = centres_between(seen.min.y, seen.max.y, per_nearest, per_farthest,
                                  view->pinhole.cx, margin_px, view->width);
    Run rows = centres_between(-seen.max.z, -seen.min.z, per_nearest, per_farthest,
                               view->pinhole.cy, margin_px, view->height);
    return (Patch){columns, rows.left, rows.right};
}

static inline bool patch_is_empty(Patch patch)
{
    return patch.columns.left >= patch.columns.right || patch.top >= patch.bottom;
}

Placement placement_of_actor(const Actor *actor);
Projection raster_projection(const View *view, const Placement *placement);

// Whether anything within that box in the world may matter to the visitor.
bool raster_box_may_matter(const View *view, Bounds bounds_cm, RasterVisitor visitor);

// Visits the triangles that cover a pixel and may matter, roughly from near to far. Triangles that
// share an edge leave no pixel out between them.
void raster_mesh(Rasteriser *rasteriser, const View *view, const Mesh *mesh,
                 const Placement *placement, RasterVisitor visitor);
