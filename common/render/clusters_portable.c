#include "common/render/clusters.h"

static void project(const Projection *projection, const Vec3 *vertices, uint32_t count,
                    ScreenPoint *points)
{
    for (uint32_t i = 0; i < count; i++)
        points[i] = point_on_screen(projection, vertices[i]);
}

// For each corner, twice the area between a pixel's centre and the other two.
typedef struct Weights {
    float first, second, third;
} Weights;

static inline Weights weights_at(const MicroTriangle *micro_triangle, int x, int y)
{
    float column = (float)(x - micro_triangle->patch.columns.left),
          row = (float)(y - micro_triangle->patch.top);
    float ax = micro_triangle->x[0] - column, bx = micro_triangle->x[1] - column,
          cx = micro_triangle->x[2] - column;
    float ay = micro_triangle->y[0] - row, by = micro_triangle->y[1] - row,
          cy = micro_triangle->y[2] - row;
    return (Weights){bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx};
}

static inline bool is_inside(const MicroTriangle *micro_triangle, Weights weights)
{
    return MIN(MIN(weights.first, weights.second), weights.third) >= -micro_triangle->slack ||
           MAX(MAX(weights.first, weights.second), weights.third) <= micro_triangle->slack;
}

bool micro_triangle_covers(const MicroTriangle *micro_triangle, int x, int y)
{
    return is_inside(micro_triangle, weights_at(micro_triangle, x, y));
}

// The corners bound it, since a micro-triangle with no area gives any number.
static inline float inverse_depth_at(const MicroTriangle *micro_triangle, Weights weights)
{
    const float *corners = micro_triangle->inverse_depths;
    float change =
        weights.second * (corners[1] - corners[0]) + weights.third * (corners[2] - corners[0]);
    float inverse_depth = corners[0] + change / micro_triangle_area(micro_triangle);
    inverse_depth = MAX(inverse_depth, MIN(MIN(corners[0], corners[1]), corners[2]));
    return MIN(inverse_depth, MAX(MAX(corners[0], corners[1]), corners[2]));
}

bool micro_triangle_draw(const Visibility *buffer, const MicroTriangle *micro_triangle, Tag tag,
                         const Face *faces)
{
    bool has_won = false;
    for (int y = micro_triangle->patch.top; y < micro_triangle->patch.bottom; y++) {
        Row row = visibility_row(buffer, y);
        for (int x = micro_triangle->patch.columns.left; x < micro_triangle->patch.columns.right;
             x++) {
            Weights weights = weights_at(micro_triangle, x, y);
            if (is_inside(micro_triangle, weights))
                draw_pixel(row, x, inverse_depth_at(micro_triangle, weights), tag, faces);
            has_won |= row.tags[x] == tag;
        }
    }
    return has_won;
}

static TriangleSet draw_micro_triangles(const Visibility *buffer, const Cluster *cluster,
                                        TriangleSet set, FaceList *list)
{
    TriangleFilter filter = {set};
    for (MicroTriangle micro_triangle;
         triangle_filter_next(&filter, buffer, cluster, &micro_triangle);) {
        Tag tag = micro_triangle_offer_face(&micro_triangle, list);
        list->count += micro_triangle_draw(buffer, &micro_triangle, tag, list->faces);
    }
    return filter.rest;
}

const ClusterKernels CLUSTER_KERNELS_PORTABLE = {project, draw_micro_triangles};
