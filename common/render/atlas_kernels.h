// The loops that texture flat faces from the atlas of built-in textures, with mipmaps and bilinear
// filtering. As in kernels.h, every version gives the same bits.
//
// Each run is painted in its lit colour, and notes where its pixels lie in the atlas. Then the
// texels of the whole row are fetched and multiplied in, however short its runs are.
#pragma once

#include "common/render/kernels.h"
#include "common/scene/texture_atlas.h"

// In the spare byte of a colour: it has yet to be multiplied by its texel.
#define COLOR_AWAITS_TEXEL 0x80000000u

// A place is measured in this many steps to a copy of the texture.
#define ATLAS_STEPS (ATLAS_SIDE * TEXEL_STEPS)
// Farther from the eye, a float no longer tells one texel from the next.
#define ATLAS_STEPS_MAX 0x1p30f
// As with MIP_LEVEL_BIAS, but a footprint's square that is multiplied by this has its level in the
// lowest bits of its highest byte.
#define ATLAS_FOOTPRINT_SCALE 4.0f
#define ATLAS_FOOTPRINT_MAX (ATLAS_FOOTPRINT_SCALE * ATLAS_SIDE * ATLAS_SIDE)

// Where a texture lies on a flat face.
typedef struct AtlasMapping {
    Gradient u, v; // in steps
    // The scaled squares of a pixel's sides, over its depth to the fourth. On a plane the width's
    // is a quadratic in y alone, and the height's in x alone. The constant terms are first.
    float width_squared[3], height_squared[3];
    bool repeats;
    const AtlasEntry *entry;
} AtlasMapping;

// For each pixel of a row. A zeroed one is ready for use.
typedef struct AtlasSamples {
    _Alignas(CACHE_LINE_BYTES) uint32_t indices[IMAGE_SIDE_MAX + ROW_PADDING]; // of the left column
    uint32_t places[IMAGE_SIDE_MAX + ROW_PADDING]; // the steps across, and in the high half down
} AtlasSamples;

typedef struct AtlasKernels {
    // It may spill over the end of the run.
    void (*sample_run)(AtlasSamples *samples, PackedColor *colors, Run run,
                       const AtlasMapping *mapping, PackedColor lit, const float *inverse_depths,
                       int y);
    // The span holds every pixel of the row that awaits its texel.
    void (*apply_texels)(PackedColor *colors, Run span, AtlasSamples *samples);
} AtlasKernels;

extern const AtlasKernels ATLAS_KERNELS_PORTABLE, ATLAS_KERNELS_AVX2, ATLAS_KERNELS_AVX512,
    ATLAS_KERNELS_WASM128;

static inline float quadratic_at(const float terms[3], float position)
{
    return (terms[2] * position + terms[1]) * position + terms[0];
}
