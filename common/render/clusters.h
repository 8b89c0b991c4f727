// The kernels for the clusters of a mesh. As in kernels.h, every version gives the same bits.
//
// A micro-triangle covers only a few pixels. Most of a dense mesh is micro-triangles, and testing
// each of their pixels is far quicker than tracing their edges.
#pragma once

#include "common/render/coverage.h"
#include "common/render/kernels.h"
#include "common/scene/mesh.h"

#define MICRO_TRIANGLE_SIDE_MAX 8
// A micro-triangle reaches a little past its edges, by more than a float's rounding, so that no
// pixel slips between it and a neighbour. This is an area, for each pixel of the patch around it.
#define MICRO_TRIANGLE_SLACK 0x1p-20f

// One bit for each triangle of a cluster.
typedef uint64_t TriangleSet;
_Static_assert(CLUSTER_TRIANGLES_MAX <= 64, "each triangle needs a bit");

// A cluster as it lies on the screen.
typedef struct Cluster {
    const Triangle *triangles;
    uint32_t first_triangle, first_vertex;
    ScreenPoint points[3 * CLUSTER_TRIANGLES_MAX];
} Cluster;

// The faces so far, with room for a cluster's more.
typedef struct FaceList {
    Face *faces;
    size_t count;
    uint16_t owner; // of those that are added
    bool mirrored;
} FaceList;

typedef struct MicroTriangle {
    uint32_t triangle; // in its mesh
    Patch patch;
    float x[3], y[3]; // from the centre of the patch's first pixel
    float inverse_depths[3];
    float slack;
} MicroTriangle;

typedef struct ClusterKernels {
    void (*project)(const Projection *projection, const Vec3 *vertices, uint32_t count,
                    ScreenPoint *points);
    // Adds a face for each micro-triangle that wins a pixel, and returns the other triangles.
    TriangleSet (*draw_micro_triangles)(const Visibility *buffer, const Cluster *cluster,
                                        TriangleSet set, FaceList *list);
} ClusterKernels;

extern const ClusterKernels CLUSTER_KERNELS_PORTABLE, CLUSTER_KERNELS_AVX2;

static inline const ScreenPoint *cluster_corner(const Cluster *cluster, int triangle, int corner)
{
    return &cluster->points[cluster->triangles[triangle].corners[corner] - cluster->first_vertex];
}

// One at the edge of the image may reach far beyond it, and so is no micro-triangle.
static inline bool patch_suits_micro_triangle(const Visibility *buffer, Patch patch)
{
    return patch.columns.right - patch.columns.left <= MICRO_TRIANGLE_SIDE_MAX &&
           patch.bottom - patch.top <= MICRO_TRIANGLE_SIDE_MAX && patch.columns.left > 0 &&
           patch.top > 0 && patch.columns.right < buffer->width && patch.bottom < buffer->height;
}

// Returns false if the triangle is not one.
__attribute__((always_inline)) static inline bool micro_triangle_of(const Visibility *buffer,
                                                                    const Cluster *cluster,
                                                                    int triangle,
                                                                    MicroTriangle *micro_triangle)
{
    const ScreenPoint *a = cluster_corner(cluster, triangle, 0),
                      *b = cluster_corner(cluster, triangle, 1),
                      *c = cluster_corner(cluster, triangle, 2);
    Run columns = {MIN(MIN(a->column, b->column), c->column),
                   MAX(MAX(a->column, b->column), c->column)};
    Patch patch = {columns, MIN(MIN(a->row, b->row), c->row), MAX(MAX(a->row, b->row), c->row)};
    double x = columns.left + 0.5, y = patch.top + 0.5;
    *micro_triangle = (MicroTriangle){
        cluster->first_triangle + triangle,
        patch,
        {(float)(a->x - x), (float)(b->x - x), (float)(c->x - x)},
        {(float)(a->y - y), (float)(b->y - y), (float)(c->y - y)},
        {(float)a->inverse_depth, (float)b->inverse_depth, (float)c->inverse_depth},
        (float)((columns.right - columns.left + 1) * (patch.bottom - patch.top + 1)) *
            MICRO_TRIANGLE_SLACK,
    };
    return patch_suits_micro_triangle(buffer, patch);
}

// Separates the micro-triangles in a set from the other triangles.
typedef struct TriangleFilter {
    TriangleSet waiting, rest;
} TriangleFilter;

// Returns false when no micro-triangle is left.
__attribute__((always_inline)) static inline bool
triangle_filter_next(TriangleFilter *filter, const Visibility *buffer, const Cluster *cluster,
                     MicroTriangle *micro_triangle)
{
    while (filter->waiting) {
        int triangle = __builtin_ctzll(filter->waiting);
        filter->waiting &= filter->waiting - 1;
        if (micro_triangle_of(buffer, cluster, triangle, micro_triangle))
            return true;
        filter->rest |= (TriangleSet)1 << triangle;
    }
    return false;
}

// Twice its area, which is positive if it runs clockwise.
static inline float micro_triangle_area(const MicroTriangle *micro_triangle)
{
    const float *x = micro_triangle->x, *y = micro_triangle->y;
    return (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0]);
}

// Writes its face past the end of the list, and returns its tag.
static inline Tag micro_triangle_offer_face(const MicroTriangle *micro_triangle,
                                            const FaceList *list)
{
    list->faces[list->count] = (Face){micro_triangle->triangle, list->owner,
                                      (micro_triangle_area(micro_triangle) < 0) != list->mirrored};
    return (Tag)list->count * 2;
}

// Whether it covers that pixel of its patch.
bool micro_triangle_covers(const MicroTriangle *micro_triangle, int x, int y);
// Returns whether it won a pixel.
bool micro_triangle_draw(const Visibility *buffer, const MicroTriangle *micro_triangle, Tag tag,
                         const Face *faces);
