#include "common/render/label_kernels.h"

static void paint_id(uint16_t *ids, Run run, uint16_t id)
{
    for (int x = run.left; x < run.right; x++)
        ids[x] = id;
}

static void paint_normal(float *normals, Run run, const float normal[3])
{
    for (int x = run.left; x < run.right; x++)
        memcpy(normals + 3 * x, normal, 3 * sizeof(float));
}

static void paint_depth_m(float *depth_m, const float *inverse_depths, int width)
{
    for (int x = 0; x < width; x++)
        depth_m[x] = inverse_depths[x] > 0 ? METRES_PER_CM / inverse_depths[x] : 0;
}

// It rounds up, so that only the sky is 0.
static void paint_depth8(uint8_t *depth8, const float *inverse_depths, int width)
{
    for (int x = 0; x < width; x++)
        depth8[x] = (uint8_t)((encode_depth(inverse_depths[x]) + DEPTH_UNITS_PER_DEPTH8 - 1) /
                              DEPTH_UNITS_PER_DEPTH8);
}

typedef struct PixelFlow {
    float right, down;
    float per_depth_ratio; // the point's depth now, over its depth later
    bool is_ahead;         // otherwise the rest may be anything, even NaN
} PixelFlow;

// The gradient's value divided by the depth, which for the sky is its limit.
static inline float over_depth(const Gradient *gradient, float x, float y, float inverse_depth)
{
    return gradient->first + gradient->per_y * y + gradient->per_x * x +
           gradient->at_eye * inverse_depth;
}

static inline PixelFlow flow_at(const Displacement *move, const FlowRow *row, int column)
{
    float x = (float)column, y = (float)row->y, inverse_depth = row->inverse_depths[column];
    float forward = over_depth(&move->forward, x, y, inverse_depth);
    float depth_ratio = forward + 1, per_ratio = 1 / depth_ratio;
    float right =
        (over_depth(&move->right, x, y, inverse_depth) - (x - row->centre_x) * forward) * per_ratio;
    float down =
        (over_depth(&move->down, x, y, inverse_depth) - (y - row->centre_y) * forward) * per_ratio;
    return (PixelFlow){right, down, per_ratio,
                       inverse_depth * (float)VIEW_NEAR_CM < depth_ratio &&
                           fabsf(right) + fabsf(down) < FLOW_MAX_PX};
}

static void paint_flow(float *flow, Run run, const Displacement *move, const FlowRow *row)
{
    for (int x = run.left; x < run.right; x++) {
        PixelFlow pixel = flow_at(move, row, x);
        flow[2 * x] = pixel.is_ahead ? pixel.right : 0;
        flow[2 * x + 1] = pixel.is_ahead ? pixel.down : 0;
    }
}

static void find_targets(FlowTargets *targets, Run run, const Displacement *move,
                         const FlowRow *row)
{
    for (int x = run.left; x < run.right; x++) {
        PixelFlow pixel = flow_at(move, row, x);
        float to_x = (float)x + 0.5f + pixel.right, to_y = (float)row->y + 0.5f + pixel.down;
        bool is_in_view = pixel.is_ahead && to_x >= 0 && to_x < (float)row->width && to_y >= 0 &&
                          to_y < (float)row->height;
        targets->indices[x] =
            is_in_view ? (int32_t)to_y * row->row_stride + (int32_t)to_x : FLOW_TARGET_NONE;
        targets->inverse_depths[x] = row->inverse_depths[x] * pixel.per_depth_ratio;
    }
}

static int test_targets(bool *is_seen, Run run, const FlowTargets *targets, Row later,
                        const TargetFace *face)
{
    for (int x = run.left; x < run.right; x++) {
        int32_t index = targets->indices[x];
        if (index != FLOW_TARGET_NONE && later.tags[index] != face->tag)
            return x;
        float inverse_depth = targets->inverse_depths[x];
        is_seen[x] = index != FLOW_TARGET_NONE && face->is_same_surface &&
                     fabsf(later.inverse_depths[index] - inverse_depth) <=
                         face->slope + inverse_depth * face->tolerance;
    }
    return run.right;
}

const LabelKernels LABEL_KERNELS_PORTABLE = {paint_id,   paint_normal, paint_depth_m, paint_depth8,
                                             paint_flow, find_targets, test_targets};
