// The atlas kernels in plain C, a pixel at a time. This file defines the pixels. MIN and MAX turn
// NaN into their second argument.
#include "common/render/atlas_kernels.h"

static inline int mip_level_at(const AtlasMapping *mapping, float x, float y, float depth_cm)
{
    float width = quadratic_at(mapping->width_squared, y);
    float height = quadratic_at(mapping->height_squared, x);
    float depth_squared = depth_cm * depth_cm;
    float footprint = MAX(width, height) * depth_squared * depth_squared;
    footprint = MAX(footprint, ATLAS_FOOTPRINT_SCALE);
    footprint = MIN(footprint, ATLAS_FOOTPRINT_MAX);
    uint32_t bits;
    memcpy(&bits, &footprint, sizeof bits);
    return (int)(bits >> 24) & (ATLAS_LEVELS - 1);
}

// The steps of that level from the centre of its first texel.
static inline uint32_t place_at(const Gradient *axis, bool repeats, int level, float x, float y,
                                float depth_cm)
{
    float steps = axis->at_eye + (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    float margin = (float)(TEXEL_STEPS / 2 << level);
    steps = MIN(steps, repeats ? ATLAS_STEPS_MAX : ATLAS_STEPS - margin);
    steps = MAX(steps, repeats ? (float)INT32_MIN : margin);
    return (((uint32_t)(int32_t)steps >> level) - TEXEL_STEPS / 2) & (ATLAS_STEPS - 1) >> level;
}

static void sample_run(AtlasSamples *samples, PackedColor *colors, Run run,
                       const AtlasMapping *mapping, PackedColor lit, const float *inverse_depths,
                       int y)
{
    for (int x = run.left; x < run.right; x++) {
        float depth_cm = 1 / inverse_depths[x], column = (float)x, row = (float)y;
        int level = mip_level_at(mapping, column, row, depth_cm);
        uint32_t across = place_at(&mapping->u, mapping->repeats, level, column, row, depth_cm);
        uint32_t down = place_at(&mapping->v, mapping->repeats, level, column, row, depth_cm);
        samples->indices[x] = (uint32_t)mapping->entry->level_starts[level] +
                              down / TEXEL_STEPS * ((ATLAS_SIDE >> level) + 1) +
                              across / TEXEL_STEPS;
        samples->places[x] = across | down << 16;
        colors[x] = lit | COLOR_AWAITS_TEXEL;
    }
}

static inline uint8_t clamp_channel(int value)
{
    return (uint8_t)MIN(MAX(value, 0), 255);
}

// color_blend works on a green and a warmth as it does on a red and a blue.
static inline Color filter_texels(const TexelColumn columns[2], uint32_t place)
{
    uint32_t across = place % TEXEL_STEPS, down = (place >> 16) % TEXEL_STEPS;
    uint32_t blended = color_blend(color_blend(columns[0], columns[1], across),
                                   color_blend(columns[0] >> 8, columns[1] >> 8, across), down);
    int green = (uint8_t)blended, warmth = (int)(blended >> 16) - ATLAS_WARMTH_BIAS;
    return (Color){clamp_channel(green + warmth), (uint8_t)green, clamp_channel(green - warmth)};
}

static void apply_texels(PackedColor *colors, Run span, AtlasSamples *samples)
{
    const TexelColumn *atlas = texture_atlas_columns();
    for (int x = span.left; x < span.right; x++)
        if (colors[x] & COLOR_AWAITS_TEXEL)
            colors[x] = color_pack(
                color_tint(filter_texels(atlas + samples->indices[x], samples->places[x]),
                           color_unpack(colors[x])));
}

const AtlasKernels ATLAS_KERNELS_PORTABLE = {sample_run, apply_texels};
