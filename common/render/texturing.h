// The kernels for textures and smooth light. As in kernels.h, every version gives the same bits.
#pragma once

#include "common/render/kernels.h"

// A place in a texture is measured in this many steps to a texel.
#define TEXEL_STEP_BITS 8
#define TEXEL_STEPS (1 << TEXEL_STEP_BITS)
// A footprint of 2^(n - 1/2) to 2^(n + 1/2) texels reads level n. Adding this to the bits of its
// square leaves n in the highest byte.
#define LEVEL_BIAS (-(126 << 23))

// What paint_coat needs to know of each pixel in a row.
typedef struct Samples {
    float u[IMAGE_SIDE_MAX + ROW_PADDING], v[IMAGE_SIDE_MAX + ROW_PADDING];
    float footprints_squared[IMAGE_SIDE_MAX + ROW_PADDING]; // the pixel's longer side, in texels
    float facings[IMAGE_SIDE_MAX + ROW_PADDING];            // the cosine of the angle to the sun
} Samples;

// One material of one actor, under the scene's light.
typedef struct ShadedMaterial {
    const Texture *texture; // or NULL
    Color color;
    PackedColor sunlit, shaded, far_side; // the colour when its facing is 1, 0 and -1
} ShadedMaterial;

// The first step is for a run of one face. The second is for a run of one coat, which is long even
// where each face is a pixel. Both may spill over the end of the run.
typedef struct TexturingKernels {
    void (*sample_face)(Samples *samples, Run run, const Mapping *mapping, const Gradient *facing,
                        const float *inverse_depths, int y);
    // Unless the texture repeats, its edges carry on outward.
    void (*paint_coat)(PackedColor *colors, Run run, const ShadedMaterial *coat, bool repeats,
                       const Samples *samples);
} TexturingKernels;

extern const TexturingKernels TEXTURING_KERNELS_PORTABLE, TEXTURING_KERNELS_AVX2,
    TEXTURING_KERNELS_AVX512, TEXTURING_KERNELS_WASM128;
