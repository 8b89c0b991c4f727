// The loops that fill the rows of labels. As in kernels.h, every version gives the same bits. Each
// may spill ROW_PADDING pixels over the end of its run.
#pragma once

#include "common/render/kernels.h"

#define METRES_PER_CM 0.01f
#define DEPTH_UNITS_PER_DEPTH8 257

// A point that moves farther than this, in pixels, has all but reached the camera's plane.
#define FLOW_MAX_PX 1e9f
#define FLOW_TARGET_NONE (-1)

// How the points of a surface move in the camera's axes, from one moment to a later one. `right`
// and `down` are centimetres times the focal length. Where nothing moves, all of it is exactly 0.
typedef struct Displacement {
    Gradient right, down, forward;
} Displacement;

// A row of the first image. The later one has the same size and lens.
typedef struct FlowRow {
    const float *inverse_depths;
    int y;
    float centre_x, centre_y; // the column and the row of the view axis
    int width, height, row_stride;
} FlowRow;

// Where each pixel of a row is in the later visibility buffer.
typedef struct FlowTargets {
    int32_t indices[IMAGE_SIDE_MAX + ROW_PADDING]; // or FLOW_TARGET_NONE, if it is out of view
    float inverse_depths[IMAGE_SIDE_MAX + ROW_PADDING];
} FlowTargets;

// A face of the later image, as it compares with the surface whose points land on it.
typedef struct TargetFace {
    Tag tag;
    bool is_same_surface; // of the same actor, and seen from the same side
    float slope;          // the most that its inverse depth changes within half a pixel
    float tolerance;      // beyond that, as a share of a point's inverse depth
} TargetFace;

typedef struct LabelKernels {
    void (*paint_id)(uint16_t *ids, Run run, uint16_t id);
    void (*paint_normal)(float *normals, Run run, const float normal[3]);
    void (*paint_depth_m)(float *depth_m, const float *inverse_depths, int width);
    void (*paint_depth8)(uint8_t *depth8, const float *inverse_depths, int width);
    // A point that ends behind the near plane has no flow, and no target.
    void (*paint_flow)(float *flow, Run run, const Displacement *move, const FlowRow *row);
    void (*find_targets)(FlowTargets *targets, Run run, const Displacement *move,
                         const FlowRow *row);
    // A point is seen if its target shows the same surface, at the point's depth. This stops at the
    // first target that is on another face, and returns its column, or else the end of the run.
    int (*test_targets)(bool *is_seen, Run run, const FlowTargets *targets, Row later,
                        const TargetFace *face);
} LabelKernels;

extern const LabelKernels LABEL_KERNELS_PORTABLE, LABEL_KERNELS_AVX2, LABEL_KERNELS_AVX512,
    LABEL_KERNELS_WASM128;
