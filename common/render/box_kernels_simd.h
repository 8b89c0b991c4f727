// The box kernel for many pixels at a time, to be included after one processor's lanes. It mirrors
// its twin in box_kernels_portable.c, which says what it computes.
#pragma once

#include "common/render/box_kernels.h"
#include "common/render/kernels_simd.h"

#define STRIP_HEIGHT MAX(LANES, BAND_HEIGHT)

// The runs and ramps of some rows. An empty run is from IMAGE_SIDE_MAX to 0, and is nowhere near.
typedef struct Strip {
    int32_t lefts[STRIP_HEIGHT], rights[STRIP_HEIGHT], lengths[STRIP_HEIGHT];
    float starts[STRIP_HEIGHT], start_xs[STRIP_HEIGHT];
    int32_t nearests[STRIP_HEIGHT]; // the bits of inverse depths, which sort as the floats do
} Strip;

// Each lane is a row, from y on. Returns a bit for each that is not empty.
SIMD_INLINE uint32_t cover_rows(const BoxSide *side, int y, Strip *strip, int first_row)
{
    typedef double Doubles __attribute__((vector_size(LANES * sizeof(double))));
    Floats first = all((float)side->patch.columns.left),
           end = all((float)side->patch.columns.right);
    Floats rows = columns_from(y), left = first, right = end;
    for (const Edge *edge = side->edges; edge < side->edges + side->edge_count; edge++) {
        Floats x = edge->x + edge->slope * (rows - edge->y);
        // All ones is NaN, which drops out.
        left = most((Floats)((Words)x | all_words(~edge->is_left)), left);
        right = least((Floats)((Words)x | all_words(edge->is_left)), right);
    }
    Words lefts = truncated(least(left, end)), rights = truncated(most(right, first));
    Mask is_covered = is_within(rights - lefts, 1, IMAGE_SIDE_MAX + 1) &
                      is_within(lane_numbers() + y, side->patch.top, side->patch.bottom);
    if (LANES == STRIP_HEIGHT && !bits_of(is_covered))
        return 0;

    // GCC 12 crashes at -O0 on making doubles of 16 integers.
    Floats far_xs = floats_of(side->per_x > 0 ? lefts : rights - 1);
    Doubles exact = side->depth.first + side->depth.per_y * __builtin_convertvector(rows, Doubles) +
                    side->depth.per_x * __builtin_convertvector(far_xs, Doubles);
    Floats starts = most(__builtin_convertvector(exact, Floats), all((float)INVERSE_DEPTH_MIN));
    Floats nearests = starts + fabsf(side->per_x) * floats_of(rights - lefts - 1);
    store(strip->lefts + first_row, choose(is_covered, lefts, all_words(IMAGE_SIDE_MAX)));
    store(strip->rights + first_row, choose(is_covered, rights, all_words(0)));
    store(strip->lengths + first_row, choose(is_covered, rights - lefts, all_words(0)));
    store(strip->starts + first_row, (Words)starts);
    store(strip->start_xs + first_row, (Words)far_xs);
    store(strip->nearests + first_row, choose(is_covered, (Words)nearests, all_words(0)));
    return bits_of(is_covered);
}

// Draws one vector of each row of a band, and gives the farthest of each column.
SIMD_INLINE Floats draw_tile(Row row, size_t row_stride, const BoxSide *side, const Strip *strip,
                             int first_row, int x, Tag tag, const Face *faces)
{
    Floats columns = columns_from(x), farthest = all(INFINITY);
    float per_x = side->per_x, limit = side->nearest;
    uint32_t tied_rows = 0;
#pragma GCC unroll 8
    for (int i = 0; i < BAND_HEIGHT; i++) {
        int at = first_row + i;
        float *inverse_depths = row.inverse_depths + i * row_stride + x;
        Floats old = load_floats(inverse_depths);
        Floats inverse_depth =
            least(strip->starts[at] + per_x * (columns - strip->start_xs[at]), all(limit));
        Mask is_covered = is_within(lane_numbers() + x - strip->lefts[at], 0, strip->lengths[at]);
        DepthTest contest = depth_test(inverse_depth, old, is_covered);
        if (__builtin_expect(contest.has_tie, false)) {
            tied_rows |= 1u << i;
        } else {
            old = (Floats)choose(contest.wins, (Words)inverse_depth, (Words)old);
            store(inverse_depths, (Words)old);
            store_where(contest.wins, row.tags + i * row_stride + x, all_words(tag));
        }
        farthest = least(old, farthest);
    }
    for (; tied_rows; tied_rows &= tied_rows - 1) {
        int i = __builtin_ctz(tied_rows), at = first_row + i;
        draw_run_portably((Row){row.inverse_depths + i * row_stride, row.tags + i * row_stride},
                          (Run){MAX(x, strip->lefts[at]), MIN(x + LANES, strip->rights[at])},
                          (DepthRamp){strip->starts[at], strip->start_xs[at], per_x, limit}, tag,
                          faces);
    }
    return farthest;
}

SIMD_TARGET static bool draw_side(const Visibility *shared_buffer, float *band_depths,
                                  const BoxSide *restrict side, Tag tag, const Face *faces)
{
    Visibility buffer = *shared_buffer;
    bool has_drawn = false;
    for (int y = side->patch.top & -BAND_HEIGHT; y < side->patch.bottom; y += STRIP_HEIGHT) {
        Strip strip;
        uint32_t covered = 0;
        for (int row = 0; row < STRIP_HEIGHT; row += LANES)
            covered |= cover_rows(side, y + row, &strip, row) << row;
        for (int row = 0; covered; row += BAND_HEIGHT, covered >>= BAND_HEIGHT) {
            Run span = {IMAGE_SIDE_MAX, 0};
            int32_t nearest = 0;
#pragma GCC unroll 8
            for (int i = 0; i < BAND_HEIGHT; i++) {
                span = (Run){MIN(span.left, strip.lefts[row + i]),
                             MAX(span.right, strip.rights[row + i])};
                nearest = MAX(nearest, strip.nearests[row + i]);
            }
            Floats reach = (Floats)all_words((uint32_t)nearest) * BAND_DEPTH_MARGIN;
            float *farthest = band_depths + (size_t)(y + row) / BAND_HEIGHT * buffer.row_stride;
            for (int x = first_column(span); x < span.right; x += LANES) {
                if (!bits_of(is_less(load_floats(farthest + x), reach) & is_in_run(x, span)))
                    continue;
                store(farthest + x,
                      (Words)draw_tile(visibility_row(&buffer, y + row), buffer.row_stride, side,
                                       &strip, row, x, tag, faces));
                has_drawn = true;
            }
        }
    }
    return has_drawn;
}

#define SIMD_BOX_KERNELS \
    {                    \
        draw_side        \
    }
