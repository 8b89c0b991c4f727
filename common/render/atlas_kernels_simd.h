// The atlas kernels for many pixels at a time, to be included after one processor's lanes. Each
// mirrors its twin in atlas_kernels_portable.c, which says what it computes.
#pragma once

#include "common/render/atlas_kernels.h"
#include "common/render/kernels_simd.h"

#define BOTH_HALVES(value) ((value)*0x10001u)

SIMD_INLINE Words steps_at(const Gradient *axis, bool repeats, Words levels, Floats x, float y,
                           Floats depth_cm)
{
    Floats steps = axis->at_eye + (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    if (repeats)
        return truncated(least(steps, all(ATLAS_STEPS_MAX)));
    Floats margin = floats_of(TEXEL_STEPS / 2 << levels);
    return truncated(most(least(steps, ATLAS_STEPS - margin), margin));
}

// A pixel's two places share a word, and are worked on together.
SIMD_INLINE void sample_vectors(AtlasSamples *restrict samples, PackedColor *restrict colors,
                                Run run, const AtlasMapping *shared, bool repeats, PackedColor lit,
                                const float *inverse_depths, float y)
{
    // Copies cannot be changed by the stores, so they are read once and not in every round.
    Gradient u = shared->u, v = shared->v;
    AtlasEntry entry = *shared->entry;
    float terms[] = {shared->height_squared[0], shared->height_squared[1],
                     shared->height_squared[2]};
    Floats width = all(quadratic_at(shared->width_squared, y)), columns = columns_from(run.left);
    Floats next_depth_cm = 1 / load_floats(inverse_depths + run.left);
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats depth_cm = next_depth_cm, depth_squared = depth_cm * depth_cm;
        next_depth_cm = 1 / load_floats(inverse_depths + x + LANES);
        Floats height = (terms[2] * columns + terms[1]) * columns + terms[0];
        Floats footprint = most(width, height) * depth_squared * depth_squared;
        footprint = least(most(footprint, all(ATLAS_FOOTPRINT_SCALE)), all(ATLAS_FOOTPRINT_MAX));
        Words levels = (Words)footprint >> 24 & (ATLAS_LEVELS - 1);

        Words steps = low_halves(steps_at(&u, repeats, levels, columns, y, depth_cm),
                                 steps_at(&v, repeats, levels, columns, y, depth_cm));
        Halves lengths = (Halves)(BOTH_HALVES(ATLAS_STEPS) >> (UnsignedWords)levels);
        Words places = (Words)(((Halves)(steps >> levels) - TEXEL_STEPS / 2) & (lengths - 1));
        // From one texel to the next across, and in the high half down.
        Words strides = (ATLAS_SIDE << 16 >> levels) + (int32_t)BOTH_HALVES(1);
        store(samples->indices + x,
              look_up_in_eight(entry.level_starts, levels) +
                  short_product((Words)((Halves)places >> TEXEL_STEP_BITS), strides));
        store(samples->places + x, places);
        store(colors + x, all_words(lit | COLOR_AWAITS_TEXEL));
    }
}

SIMD_TARGET static void sample_run(AtlasSamples *samples, PackedColor *colors, Run run,
                                   const AtlasMapping *mapping, PackedColor lit,
                                   const float *inverse_depths, int y)
{
    if (mapping->repeats)
        sample_vectors(samples, colors, run, mapping, true, lit, inverse_depths, (float)y);
    else
        sample_vectors(samples, colors, run, mapping, false, lit, inverse_depths, (float)y);
}

// The texels of each vector are loaded while those of the one before are blended.
SIMD_TARGET static void apply_texels(PackedColor *restrict colors, Run span, AtlasSamples *samples)
{
    const TexelColumn *atlas = texture_atlas_columns();
    Halves signs = (Halves)all_words(0xffff0001); // for red, and for blue
    Pairs next = load_pairs(atlas, samples->indices + first_column(span));
    for (int x = first_column(span); x < span.right; x += LANES) {
        Pairs columns = next;
        next = load_pairs(atlas, samples->indices + x + LANES);
        Words places = load(samples->places + x), old = load(colors + x);
        Channels rows = blend(split(columns.first), split(columns.second), places);
        Halves upper = rows.red_and_blue, lower = rows.green;
        Words blended = (Words)(upper + share_of(lower - upper, low_byte_twice(places >> 16) << 7));

        Halves green = low_byte_twice(blended);
        Halves warmth = low_byte_twice(blended >> 16) - ATLAS_WARMTH_BIAS;
        Channels lit = split(old);
        Halves red_and_blue = clamp_to_bytes(green + warmth * signs) * (lit.red_and_blue + 1) >> 8;
        store_where(is_same(old >> 31, all_words(UINT32_MAX)), colors + x,
                    (Words)red_and_blue | ((Words)(green * (lit.green + 1)) & (int32_t)GREEN));
    }
}

#define SIMD_ATLAS_KERNELS       \
    {                            \
        sample_run, apply_texels \
    }
