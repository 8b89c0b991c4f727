// The label kernels for many pixels at a time, to be included after kernels_simd.h. Each mirrors
// its twin in label_kernels_portable.c.
#pragma once

#include "common/render/label_kernels.h"

SIMD_TARGET static void paint_id(uint16_t *ids, Run run, uint16_t id)
{
    for (int x = run.left; x < run.right; x += 2 * LANES)
        store(ids + x, all_words((uint32_t)id << 16 | id));
}

// Each store writes as many whole pixels as a vector holds.
SIMD_TARGET static void paint_normal(float *normals, Run run, const float normal[3])
{
    static const int32_t AXES[16] = {0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0};
    Words pattern = choose(
        is_same(load(AXES), all_words(0)), (Words)all(normal[0]),
        choose(is_same(load(AXES), all_words(1)), (Words)all(normal[1]), (Words)all(normal[2])));
    for (int x = run.left; x < run.right; x += LANES / 3)
        store(normals + 3 * x, pattern);
}

SIMD_TARGET static void paint_depth_m(float *depth_m, const float *inverse_depths, int width)
{
    for (int x = 0; x < width; x += LANES) {
        Floats inverse_depth = load_floats(inverse_depths + x);
        store(depth_m + x, choose(is_less(all(0), inverse_depth),
                                  (Words)(METRES_PER_CM / inverse_depth), all_words(0)));
    }
}

SIMD_TARGET static void paint_depth8(uint8_t *depth8, const float *inverse_depths, int width)
{
    for (int x = 0; x < width; x += LANES) {
        Floats units = floats_of(encode_depths(load_floats(inverse_depths + x)));
        // The extra half keeps the product clear of whole numbers, so it truncates as the quotient.
        store_one_byte(depth8 + x, truncated((units + (DEPTH_UNITS_PER_DEPTH8 - 0.5f)) *
                                             (1.0f / DEPTH_UNITS_PER_DEPTH8)));
    }
}

typedef struct PixelFlows {
    Floats right, down, per_depth_ratio;
    Mask is_ahead;
} PixelFlows;

SIMD_TARGET static inline Floats over_depth(const Gradient *gradient, Floats x, float y,
                                            Floats inverse_depth)
{
    return gradient->first + gradient->per_y * y + gradient->per_x * x +
           gradient->at_eye * inverse_depth;
}

SIMD_TARGET __attribute__((always_inline)) static inline PixelFlows
flows_at(const Displacement *move, const FlowRow *row, int column)
{
    Floats x = columns_from(column), inverse_depth = load_floats(row->inverse_depths + column);
    float y = (float)row->y;
    Floats forward = over_depth(&move->forward, x, y, inverse_depth);
    Floats depth_ratio = forward + 1, per_ratio = 1 / depth_ratio;
    Floats right =
        (over_depth(&move->right, x, y, inverse_depth) - (x - row->centre_x) * forward) * per_ratio;
    Floats down =
        (over_depth(&move->down, x, y, inverse_depth) - (y - row->centre_y) * forward) * per_ratio;
    return (PixelFlows){right, down, per_ratio,
                        is_less(inverse_depth * (float)VIEW_NEAR_CM, depth_ratio) &
                            is_less(magnitude(right) + magnitude(down), all(FLOW_MAX_PX))};
}

// The copies cannot be changed by the stores, so they are read once.
SIMD_TARGET static void paint_flow(float *flow, Run run, const Displacement *shared_move,
                                   const FlowRow *shared_row)
{
    Displacement move = *shared_move;
    FlowRow row = *shared_row;
    for (int x = run.left; x < run.right; x += LANES) {
        PixelFlows pixels = flows_at(&move, &row, x);
        store_interleaved(flow + 2 * x, choose(pixels.is_ahead, (Words)pixels.right, all_words(0)),
                          choose(pixels.is_ahead, (Words)pixels.down, all_words(0)));
    }
}

SIMD_TARGET static void find_targets(FlowTargets *targets, Run run, const Displacement *shared_move,
                                     const FlowRow *shared_row)
{
    Displacement move = *shared_move;
    FlowRow row = *shared_row;
    for (int x = run.left; x < run.right; x += LANES) {
        PixelFlows pixels = flows_at(&move, &row, x);
        Floats to_x = columns_from(x) + 0.5f + pixels.right;
        Floats to_y = (float)row.y + 0.5f + pixels.down;
        Mask is_in_view = pixels.is_ahead & is_at_least(to_x, all(0)) &
                          is_less(to_x, all((float)row.width)) & is_at_least(to_y, all(0)) &
                          is_less(to_y, all((float)row.height));
        Words rows = choose(is_in_view, truncated(to_y), all_words(0));
        Words columns = choose(is_in_view, truncated(to_x), all_words((uint32_t)FLOW_TARGET_NONE));
        store(targets->indices + x, short_product(rows, all_words(row.row_stride)) + columns);
        store(targets->inverse_depths + x,
              (Words)(load_floats(row.inverse_depths + x) * pixels.per_depth_ratio));
    }
}

SIMD_TARGET static int test_targets(bool *is_seen, Run run, const FlowTargets *targets, Row later,
                                    const TargetFace *shared_face)
{
    TargetFace face = *shared_face;
    for (int x = run.left; x < run.right; x += LANES) {
        Words wanted = load(targets->indices + x);
        Mask is_in_view =
            is_in_run(x, run) & ~is_same(wanted, all_words((uint32_t)FLOW_TARGET_NONE));
        uint32_t indices[LANES];
        store(indices, choose(is_in_view, wanted, all_words(0)));
        Floats found = (Floats)load_pairs((const uint32_t *)later.inverse_depths, indices).first;
        Floats inverse_depth = load_floats(targets->inverse_depths + x);
        Mask is_near = is_at_least(face.slope + inverse_depth * face.tolerance,
                                   magnitude(found - inverse_depth));
        store_one_byte((uint8_t *)is_seen + x,
                       choose(is_in_view & is_near, all_words(face.is_same_surface), all_words(0)));
        uint32_t elsewhere = bits_of(
            is_in_view & ~is_same(load_pairs(later.tags, indices).first, all_words(face.tag)));
        if (elsewhere)
            return x + __builtin_ctz(elsewhere);
    }
    return run.right;
}

#define SIMD_LABEL_KERNELS                                                             \
    {                                                                                  \
        paint_id, paint_normal, paint_depth_m, paint_depth8, paint_flow, find_targets, \
            test_targets                                                               \
    }
