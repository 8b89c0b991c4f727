// The box kernel for many pixels at a time, to be included after one processor's lanes. It mirrors
// its twin in box_kernels_portable.c, which says what it computes.
#pragma once

#include "common/render/box_kernels.h"
#include "common/render/kernels_simd.h"

#define STRIP_HEIGHT MAX(LANES, BAND_HEIGHT)

// The runs and ramps of some rows. An empty run is from IMAGE_SIDE_MAX to 0, and is nowhere near.
typedef struct Strip {
    float lefts[STRIP_HEIGHT], rights[STRIP_HEIGHT];
    float starts[STRIP_HEIGHT], start_xs[STRIP_HEIGHT];
    float nearests[STRIP_HEIGHT];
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
    store(strip->lefts + first_row,
          choose(is_covered, (Words)floats_of(lefts), (Words)all(IMAGE_SIDE_MAX)));
    store(strip->rights + first_row, choose(is_covered, (Words)floats_of(rights), all_words(0)));
    store(strip->starts + first_row, (Words)starts);
    store(strip->start_xs + first_row, (Words)far_xs);
    store(strip->nearests + first_row, choose(is_covered, (Words)nearests, all_words(0)));
    return bits_of(is_covered);
}

// One vector of each row of a band.
typedef struct BandTile {
    Row row; // the first
    size_t row_stride;
    int x, strip_row;
} BandTile;

SIMD_INLINE bool tile_is_sky(BandTile tile)
{
    Words any = all_words(0);
#pragma GCC unroll 8
    for (int i = 0; i < BAND_HEIGHT; i++)
        any |= load(tile.row.inverse_depths + i * tile.row_stride + tile.x);
    return bits_of(is_same(any, all_words(0))) == EVERY_LANE;
}

// The ramp has only the side's slope and limit.
SIMD_INLINE Floats inverse_depths_of_row(DepthRamp ramp, const Strip *strip, int at, Floats columns)
{
    return least(strip->starts[at] + ramp.per_x * (columns - strip->start_xs[at]), all(ramp.limit));
}

SIMD_INLINE Mask is_in_row(const Strip *strip, int at, Floats columns)
{
    return is_at_least(columns, all(strip->lefts[at])) & is_less(columns, all(strip->rights[at]));
}

// For a tile of sky, which needs no depth test. This and draw_tile give the farthest of each
// column. Unrolled, their loops would run out of registers.
SIMD_INLINE Floats fill_tile(BandTile tile, DepthRamp ramp, const Strip *strip, Tag tag)
{
    Floats columns = columns_from(tile.x), farthest = all(INFINITY);
    size_t pixel = (size_t)tile.x;
    for (int at = tile.strip_row; at < tile.strip_row + BAND_HEIGHT; at++) {
        Floats inverse_depth = inverse_depths_of_row(ramp, strip, at, columns);
        Mask is_covered = is_in_row(strip, at, columns);
        Words kept = choose(is_covered, (Words)inverse_depth, all_words(0));
        store(tile.row.inverse_depths + pixel, kept);
        store(tile.row.tags + pixel, choose(is_covered, all_words(tag), all_words(TAG_SKY)));
        farthest = least((Floats)kept, farthest);
        pixel += tile.row_stride;
    }
    return farthest;
}

SIMD_INLINE Floats draw_tile(BandTile tile, DepthRamp ramp, const Strip *strip, Tag tag,
                             const Face *faces)
{
    Floats columns = columns_from(tile.x), farthest = all(INFINITY);
    Mask ties = {0};
    size_t pixel = (size_t)tile.x;
    for (int at = tile.strip_row; at < tile.strip_row + BAND_HEIGHT; at++) {
        Floats old = load_floats(tile.row.inverse_depths + pixel);
        Floats inverse_depth = inverse_depths_of_row(ramp, strip, at, columns);
        Mask is_covered = is_in_row(strip, at, columns);
        Mask wins = is_less(old, inverse_depth * DEPTH_TIE_FACTOR) & is_covered;
        ties |= wins ^ (is_at_least(inverse_depth, old * DEPTH_TIE_FACTOR) & is_covered);
        Words kept = choose(wins, (Words)inverse_depth, (Words)old);
        store(tile.row.inverse_depths + pixel, kept);
        store_where(wins, tile.row.tags + pixel, all_words(tag));
        farthest = least((Floats)kept, farthest);
        pixel += tile.row_stride;
    }
    // Drawing a pixel again does not change it.
    for (int i = 0; bits_of(ties) && i < BAND_HEIGHT; i++) {
        int at = tile.strip_row + i;
        ramp.start = strip->starts[at];
        ramp.start_x = strip->start_xs[at];
        draw_run_portably(
            (Row){tile.row.inverse_depths + i * tile.row_stride,
                  tile.row.tags + i * tile.row_stride},
            (Run){MAX(tile.x, (int)strip->lefts[at]), MIN(tile.x + LANES, (int)strip->rights[at])},
            ramp, tag, faces);
    }
    return farthest;
}

SIMD_TARGET static bool draw_side(const Visibility *shared_buffer, float *band_depths,
                                  const BoxSide *restrict side, Tag tag, const Face *faces)
{
    Visibility buffer = *shared_buffer;
    DepthRamp ramp = {.per_x = side->per_x, .limit = side->nearest};
    bool has_drawn = false;
    for (int y = side->patch.top & -BAND_HEIGHT; y < side->patch.bottom; y += STRIP_HEIGHT) {
        Strip strip;
        uint32_t covered = 0;
        for (int row = 0; row < STRIP_HEIGHT; row += LANES)
            covered |= cover_rows(side, y + row, &strip, row) << row;
        for (int row = 0; covered; row += BAND_HEIGHT, covered >>= BAND_HEIGHT) {
            float left = IMAGE_SIDE_MAX, right = 0, nearest = 0;
#pragma GCC unroll 8
            for (int i = 0; i < BAND_HEIGHT; i++) {
                left = MIN(left, strip.lefts[row + i]);
                right = MAX(right, strip.rights[row + i]);
                nearest = MAX(nearest, strip.nearests[row + i]);
            }
            Run span = {(int)left, (int)right};
            Floats reach = all(nearest * BAND_DEPTH_MARGIN);
            float *farthest = band_depths + (size_t)(y + row) / BAND_HEIGHT * buffer.row_stride;
            for (int x = first_column(span); x < span.right; x += LANES) {
                if (!bits_of(is_less(load_floats(farthest + x), reach) & is_in_run(x, span)))
                    continue;
                BandTile tile = {visibility_row(&buffer, y + row), buffer.row_stride, x, row};
                store(farthest + x,
                      (Words)(tile_is_sky(tile) ? fill_tile(tile, ramp, &strip, tag)
                                                : draw_tile(tile, ramp, &strip, tag, faces)));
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
