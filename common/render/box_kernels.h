// The loop that draws a side of a box. As in kernels.h, every version gives the same bits.
//
// A side is the pixels within a few half-planes, which come straight from the eye's rays. So no
// corner is projected and nothing is clipped.
#pragma once

#include "common/render/kernels.h"

// The visibility buffer is cut into bands of this many rows.
#define BAND_HEIGHT 8
// A flush face may win a tie, and so may be a little farther than what it replaces.
#define BAND_DEPTH_MARGIN (1 + 0x1p-12f)
// Its four edges, and where the near plane cuts it.
#define SIDE_EDGES_MAX 5

// On row `row`, the first column past the edge is the whole part of x + slope * (row - y).
typedef struct Edge {
    float x, y, slope;
    uint32_t is_left; // all ones if the side starts there, and 0 if it ends there
} Edge;

typedef struct BoxSide {
    Patch patch; // that holds it
    int edge_count;
    Edge edges[SIDE_EDGES_MAX];
    DepthPlane depth;
    float per_x;   // of the depth, within what two pixels can differ by
    float nearest; // as an inverse depth
} BoxSide;

typedef struct BoxKernels {
    // Does draw_pixel on each pixel that is covered, and returns false only if that changed none.
    // `band_depths` is a hierarchical depth buffer, with a row for each band: no pixel of a column
    // is farther. It changes only the time, and a version may leave it as it is.
    bool (*draw_side)(const Visibility *buffer, float *band_depths, const BoxSide *side, Tag tag,
                      const Face *faces);
} BoxKernels;

extern const BoxKernels BOX_KERNELS_PORTABLE, BOX_KERNELS_AVX2, BOX_KERNELS_AVX512,
    BOX_KERNELS_WASM128;
