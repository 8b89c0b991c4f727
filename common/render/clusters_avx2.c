// Each of these mirrors its twin in clusters_portable.c, which says what it computes.
#include "common/render/clusters.h"

#ifdef __x86_64__

#include "common/render/simd_avx2.h"

typedef __m256d Doubles;

SIMD_TARGET static inline __m128i first_centres_past(Doubles position, int side)
{
    Doubles held = _mm256_max_pd(position + 0.5, _mm256_setzero_pd());
    return _mm256_cvttpd_epi32(_mm256_min_pd(held, _mm256_set1_pd(side + 0.5)));
}

SIMD_TARGET static inline void project_four(const Projection *to, const Vec3 *from,
                                            ScreenPoint *points)
{
    Doubles a = {from[0].x, from[1].x, from[2].x, from[3].x};
    Doubles b = {from[0].y, from[1].y, from[2].y, from[3].y};
    Doubles c = {from[0].z, from[1].z, from[2].z, from[3].z};
    const Basis *axes = &to->axes;
    Doubles depth = to->origin_cm.x + (axes->forward.x * a + axes->right.x * b + axes->up.x * c);
    Doubles right = to->origin_cm.y + (axes->forward.y * a + axes->right.y * b + axes->up.y * c);
    Doubles up = to->origin_cm.z + (axes->forward.z * a + axes->right.z * b + axes->up.z * c);
    Doubles inverse_depth = 1 / depth;
    Doubles x = to->pinhole.cx + to->pinhole.fx * right * inverse_depth;
    Doubles y = to->pinhole.cy - to->pinhole.fy * up * inverse_depth;
    y = (y + ROW_ROUNDER) - ROW_ROUNDER + ROW_NUDGE;
    Doubles held = _mm256_max_pd(inverse_depth, _mm256_set1_pd(INVERSE_DEPTH_MIN));
    Doubles cells = (Doubles)(_mm256_cvtepu32_epi64(first_centres_past(x, to->width)) |
                              _mm256_cvtepu32_epi64(first_centres_past(y, to->height)) << 32);

    // Each vector holds one half of two points.
    _Static_assert(sizeof *points == sizeof x, "a point is four words");
    double *words = (double *)points;
    _mm256_storeu2_m128d(words + 8, words + 0, _mm256_unpacklo_pd(x, y));
    _mm256_storeu2_m128d(words + 10, words + 2, _mm256_unpacklo_pd(held, cells));
    _mm256_storeu2_m128d(words + 12, words + 4, _mm256_unpackhi_pd(x, y));
    _mm256_storeu2_m128d(words + 14, words + 6, _mm256_unpackhi_pd(held, cells));
}

// The last four may overlap those before.
SIMD_TARGET static void project(const Projection *projection, const Vec3 *vertices, uint32_t count,
                                ScreenPoint *points)
{
    if (count < 4) {
        CLUSTER_KERNELS_PORTABLE.project(projection, vertices, count, points);
        return;
    }
    Projection copy = *projection;
    for (uint32_t i = 0; i < count; i += 4)
        project_four(&copy, vertices + MIN(i, count - 4), points + MIN(i, count - 4));
}

// A micro-triangle is drawn in blocks of four columns and two rows.
#define BLOCK_WIDTH 4
#define BLOCK_HEIGHT 2

typedef struct Block {
    Floats second_weight, third_weight;
    Mask is_inside;
} Block;

SIMD_TARGET static inline Block block_at(const MicroTriangle *micro_triangle, int x, int y)
{
    Patch patch = micro_triangle->patch;
    Floats column = (float)(x - patch.columns.left) + (Floats){0, 1, 2, 3, 0, 1, 2, 3};
    Floats row = (float)(y - patch.top) + (Floats){0, 0, 0, 0, 1, 1, 1, 1};
    Floats ax = micro_triangle->x[0] - column, bx = micro_triangle->x[1] - column,
           cx = micro_triangle->x[2] - column;
    Floats ay = micro_triangle->y[0] - row, by = micro_triangle->y[1] - row,
           cy = micro_triangle->y[2] - row;
    Floats first = bx * cy - by * cx, second = cx * ay - cy * ax, third = ax * by - ay * bx;
    Words is_inside =
        (_mm256_min_ps(_mm256_min_ps(first, second), third) >= -micro_triangle->slack) |
        (_mm256_max_ps(_mm256_max_ps(first, second), third) <= micro_triangle->slack);
    is_inside &= (column < (float)(patch.columns.right - patch.columns.left)) &
                 (row < (float)(patch.bottom - patch.top));
    return (Block){second, third, is_inside};
}

SIMD_TARGET static inline Floats load_block(const Visibility *buffer, const void *first)
{
    return _mm256_loadu2_m128((const float *)first + buffer->row_stride, first);
}

SIMD_TARGET static inline void store_block(const Visibility *buffer, void *first, Floats values)
{
    _mm256_storeu2_m128((float *)first + buffer->row_stride, first, values);
}

SIMD_TARGET static inline Floats inverse_depths_in(const MicroTriangle *micro_triangle,
                                                   const Block *block)
{
    Floats a = all(micro_triangle->inverse_depths[0]), b = all(micro_triangle->inverse_depths[1]),
           c = all(micro_triangle->inverse_depths[2]);
    Floats change = block->second_weight * (b - a) + block->third_weight * (c - a);
    Floats inverse_depth = _mm256_max_ps(a + change / micro_triangle_area(micro_triangle),
                                         _mm256_min_ps(_mm256_min_ps(a, b), c));
    return _mm256_min_ps(inverse_depth, _mm256_max_ps(_mm256_max_ps(a, b), c));
}

SIMD_TARGET static inline bool draw_micro_triangle(const Visibility *buffer,
                                                   const MicroTriangle *micro_triangle, Tag tag,
                                                   const Face *faces)
{
    uint32_t wins = 0;
    for (int y = micro_triangle->patch.top; y < micro_triangle->patch.bottom; y += BLOCK_HEIGHT) {
        Row row = visibility_row(buffer, y);
        for (int x = micro_triangle->patch.columns.left; x < micro_triangle->patch.columns.right;
             x += BLOCK_WIDTH) {
            Block block = block_at(micro_triangle, x, y);
            Floats inverse_depth = inverse_depths_in(micro_triangle, &block),
                   old = load_block(buffer, row.inverse_depths + x);
            DepthTest contest = depth_test(inverse_depth, old, block.is_inside);
            if (contest.has_tie) { // rare, and what is drawn already comes out the same again
                MicroTriangle copy = *micro_triangle;
                return micro_triangle_draw(buffer, &copy, tag, faces);
            }
            store_block(buffer, row.inverse_depths + x,
                        (Floats)choose(contest.wins, (Words)inverse_depth, (Words)old));
            store_block(buffer, row.tags + x,
                        (Floats)choose(contest.wins, all_words(tag),
                                       (Words)load_block(buffer, row.tags + x)));
            wins |= bits_of(contest.wins);
        }
    }
    return wins != 0;
}

SIMD_TARGET static TriangleSet draw_micro_triangles(const Visibility *buffer,
                                                    const Cluster *cluster, TriangleSet set,
                                                    FaceList *list)
{
    TriangleFilter filter = {set};
    for (MicroTriangle micro_triangle;
         triangle_filter_next(&filter, buffer, cluster, &micro_triangle);) {
        Tag tag = micro_triangle_offer_face(&micro_triangle, list);
        list->count += draw_micro_triangle(buffer, &micro_triangle, tag, list->faces);
    }
    return filter.rest;
}

const ClusterKernels CLUSTER_KERNELS_AVX2 = {project, draw_micro_triangles};

#endif
