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

static inline Weights weights_at(const Speck *speck, int x, int y)
{
    float column = (float)(x - speck->patch.columns.left), row = (float)(y - speck->patch.top);
    float ax = speck->x[0] - column, bx = speck->x[1] - column, cx = speck->x[2] - column;
    float ay = speck->y[0] - row, by = speck->y[1] - row, cy = speck->y[2] - row;
    return (Weights){bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx};
}

static inline bool is_inside(const Speck *speck, Weights weights)
{
    return MIN(MIN(weights.first, weights.second), weights.third) >= -speck->slack ||
           MAX(MAX(weights.first, weights.second), weights.third) <= speck->slack;
}

// The corners bound it, since a speck with no area gives any number.
static inline float inverse_depth_at(const Speck *speck, Weights weights)
{
    const float *corners = speck->inverse_depths;
    float change =
        weights.second * (corners[1] - corners[0]) + weights.third * (corners[2] - corners[0]);
    float inverse_depth = corners[0] + change / speck_area(speck);
    inverse_depth = MAX(inverse_depth, MIN(MIN(corners[0], corners[1]), corners[2]));
    return MIN(inverse_depth, MAX(MAX(corners[0], corners[1]), corners[2]));
}

bool speck_draw(const Visibility *buffer, const Speck *speck, Tag tag, const Face *faces)
{
    bool has_won = false;
    for (int y = speck->patch.top; y < speck->patch.bottom; y++) {
        Row row = visibility_row(buffer, y);
        for (int x = speck->patch.columns.left; x < speck->patch.columns.right; x++) {
            Weights weights = weights_at(speck, x, y);
            if (is_inside(speck, weights))
                draw_pixel(row, x, inverse_depth_at(speck, weights), tag, faces);
            has_won |= row.tags[x] == tag;
        }
    }
    return has_won;
}

static TriangleSet draw_specks(const Visibility *buffer, const Cluster *cluster, TriangleSet set,
                               FaceList *list)
{
    Sieve sieve = {set};
    for (Speck speck; sieve_next(&sieve, buffer, cluster, &speck);) {
        Tag tag = speck_offer_face(&speck, list);
        list->count += speck_draw(buffer, &speck, tag, list->faces);
    }
    return sieve.rest;
}

static TriangleSet draw_speck_shadows(const Visibility *buffer, const Cluster *cluster,
                                      TriangleSet set, Tag first, Tag end)
{
    Sieve sieve = {set};
    for (Speck speck; sieve_next(&sieve, buffer, cluster, &speck);) {
        for (int y = speck.patch.top; y < speck.patch.bottom; y++) {
            Tag *tags = visibility_row(buffer, y).tags;
            for (int x = speck.patch.columns.left; x < speck.patch.columns.right; x++)
                if (tags[x] >= first && tags[x] < end &&
                    is_inside(&speck, weights_at(&speck, x, y)))
                    tags[x] |= TAG_SHADOWED;
        }
    }
    return sieve.rest;
}

const ClusterKernels CLUSTER_KERNELS_PORTABLE = {project, draw_specks, draw_speck_shadows};
