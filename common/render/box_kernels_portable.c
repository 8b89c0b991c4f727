// The box kernel in plain C, a row at a time. This file defines the pixels. MIN and MAX turn NaN
// into their second argument.
#include "common/render/box_kernels.h"

static Run run_of_row(const BoxSide *side, int y)
{
    float first = (float)side->patch.columns.left, end = (float)side->patch.columns.right;
    float left = first, right = end;
    for (const Edge *edge = side->edges; edge < side->edges + side->edge_count; edge++) {
        float x = edge->x + edge->slope * ((float)y - edge->y);
        if (edge->is_left)
            left = MAX(x, left);
        else
            right = MIN(x, right);
    }
    return (Run){(int)MIN(left, end), (int)MAX(right, first)};
}

// As depth_ramp does, it starts from the far end.
static DepthRamp ramp_of_row(const BoxSide *side, Run run, int y)
{
    int far_x = side->per_x > 0 ? run.left : run.right - 1;
    float start = (float)(side->depth.first + side->depth.per_y * y + side->depth.per_x * far_x);
    start = MAX(start, (float)INVERSE_DEPTH_MIN);
    return (DepthRamp){start, (float)far_x, side->per_x, side->nearest};
}

static bool draw_side(const Visibility *buffer, float *band_depths, const BoxSide *side, Tag tag,
                      const Face *faces)
{
    (void)band_depths;
    bool has_drawn = false;
    for (int y = side->patch.top; y < side->patch.bottom; y++) {
        Run run = run_of_row(side, y);
        if (run.left >= run.right)
            continue;
        draw_run_portably(visibility_row(buffer, y), run, ramp_of_row(side, run, y), tag, faces);
        has_drawn = true;
    }
    return has_drawn;
}

const BoxKernels BOX_KERNELS_PORTABLE = {draw_side};
