// Optical flow: where the point that each pixel shows is at a later moment, and whether it is seen
// there. A rigid actor's points move with its pose. A skinned mesh's points keep their place on
// their triangle.
#pragma once

#include "common/render/label_kernels.h"
#include "common/render/label_row.h"

#define FLOW_CACHE_SLOTS 1024

// Scratch memory. A zeroed one is empty.
typedef struct Flow {
    const LabelKernels *kernels;
    const VisibilityBuffer *now;
    VisibilityBuffer *later;
    Array(struct ActorFlow) actors; // by owner
    // A direct-mapped cache for the faces of skinned meshes.
    uint32_t slot_faces[FLOW_CACHE_SLOTS];
    Displacement slot_moves[FLOW_CACHE_SLOTS];
    FlowTargets targets;
} Flow;

// `later` has its view and its poser started. Only the mask needs its actors to be drawn.
void flow_start(Flow *flow, const LabelKernels *kernels, const VisibilityBuffer *now,
                VisibilityBuffer *later);
// It may spill, as the kernels do.
void flow_paint_row(Flow *flow, const LabelRow *row, float *pixels);
void flow_paint_valid_row(Flow *flow, const LabelRow *row, bool *pixels);

size_t flow_bytes(const Flow *flow);
void flow_free(Flow *flow);
