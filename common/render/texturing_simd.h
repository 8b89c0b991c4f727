// As in kernels_simd.h, each of these mirrors its twin in texturing_portable.c.
#pragma once

#include "common/render/texturing.h"

typedef struct Coordinates {
    Floats value, across, down;
} Coordinates;

WIDE static inline Coordinates coordinates_at(const Mapping *mapping, const Gradient *axis,
                                              float side, Floats x, float y, Floats depth_cm)
{
    Floats from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    Floats scale = side * depth_cm;
    return (Coordinates){axis->at_eye + from_eye,
                         (axis->per_x - from_eye * mapping->inverse_depth_per_x) * scale,
                         (axis->per_y - from_eye * mapping->inverse_depth_per_y) * scale};
}

WIDE static void sample_face(Samples *restrict samples, Run run, const Mapping *shared_mapping,
                             const Gradient *shared_facing, const float *inverse_depths, int y)
{
    Mapping mapping = *shared_mapping;
    Gradient facing = *shared_facing;
    Floats columns = columns_from(run.left);
    float row = (float)y;
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats depth_cm = 1 / load_floats(inverse_depths + x);
        Coordinates u = coordinates_at(&mapping, &mapping.u, mapping.width, columns, row, depth_cm);
        Coordinates v =
            coordinates_at(&mapping, &mapping.v, mapping.height, columns, row, depth_cm);
        store(samples->u + x, (Words)u.value);
        store(samples->v + x, (Words)v.value);
        store(samples->footprints_squared + x,
              (Words)most(u.across * u.across + v.across * v.across,
                          u.down * u.down + v.down * v.down));
        store(samples->facings + x,
              (Words)(facing.at_eye +
                      (facing.first + facing.per_y * row + facing.per_x * columns) * depth_cm));
    }
}

// Colours, with 16 bits for each channel.
typedef struct Channels {
    Halves red_and_blue, green;
} Channels;

WIDE static inline Channels split(Words colors)
{
    return (Channels){(Halves)colors & 0xff, (Halves)colors >> 8};
}

// Only the lowest byte of each weight counts.
WIDE static inline Channels blend(Channels from, Channels to, Words weights)
{
    Halves shares = low_byte_twice(weights) << 7;
    return (Channels){from.red_and_blue + share_of(to.red_and_blue - from.red_and_blue, shares),
                      from.green + share_of(to.green - from.green, shares)};
}

WIDE static inline Words levels_for(const Texture *texture, Floats footprint_squared)
{
    Words levels = ((Words)most(footprint_squared, all(1)) + LEVEL_BIAS) >> 24;
    return least_word(levels, all_words((uint32_t)texture->level_count - 1));
}

WIDE static inline Words sides_at(int32_t side, Words levels)
{
    return most_word(side >> levels, all_words(1));
}

WIDE static inline Words places_along(Floats coordinate, Words side, bool repeats)
{
    Floats share = coordinate;
    if (repeats)
        share -= floor_of(coordinate);
    share = least(most(share, all(0)), all(1));
    Words length = side * TEXEL_STEPS;
    Words place = truncated(share * floats_of(length)) - TEXEL_STEPS / 2;
    if (repeats)
        return place + (length & place >> 31);
    return least_word(most_word(place, all_words(0)), length - TEXEL_STEPS);
}

WIDE static inline Channels blend_across(const PackedColor *texels, const uint32_t *indices,
                                         Words across)
{
    Pairs pairs = load_pairs(texels, indices);
    return blend(split(pairs.first), split(pairs.second), across);
}

// Where the pixels of one vector read a texture.
typedef struct TexelFetch {
    Words across, down;
    uint32_t upper[LANES], lower[LANES];
} TexelFetch;

WIDE static inline void plan_reading(TexelFetch *reading, const Texture *texture, bool repeats,
                                     const Samples *samples, int x)
{
    Words levels = levels_for(texture, load_floats(samples->footprints_squared + x));
    Words width = sides_at(texture->width, levels), height = sides_at(texture->height, levels);
    Words across = places_along(load_floats(samples->u + x), width, repeats);
    Words down = places_along(load_floats(samples->v + x), height, repeats);
    Words upper = look_up(texture->level_starts, levels) +
                  short_product(down >> TEXEL_STEP_BITS, width + 1) + (across >> TEXEL_STEP_BITS);
    reading->across = across;
    reading->down = down;
    store(reading->upper, upper);
    store(reading->lower, upper + width + 1);
}

WIDE static inline Channels light_coat(const ShadedMaterial *coat, Floats facing)
{
    Words extreme =
        choose(is_less(all(0), facing), all_words(coat->sunlit), all_words(coat->far_side));
    return blend(split(all_words(coat->shaded)), split(extreme),
                 truncated(least(magnitude(facing) * 256, all(255))));
}

// Two short loops overlap their rounds better than one long one.
WIDE static void paint_coat(PackedColor *restrict colors, Run run,
                            const ShadedMaterial *restrict coat, bool repeats,
                            const Samples *restrict samples)
{
    TexelFetch readings[IMAGE_SIDE_MAX / LANES], *reading = readings;
    const Texture *texture = coat->texture;
    for (int x = run.left; texture && x < run.right; x += LANES)
        plan_reading(reading++, texture, repeats, samples, x);
    reading = readings;
    Words lit_facing = (Words)all(samples->facings[run.left]);
    Channels lit = light_coat(coat, (Floats)lit_facing);
    for (int x = run.left; x < run.right; x += LANES, reading++) {
        // A flat face has the same light all over.
        Words facing = load(samples->facings + x);
        if (bits_of(is_same(facing, lit_facing)) != EVERY_LANE) {
            lit_facing = facing;
            lit = light_coat(coat, (Floats)facing);
        }
        Channels color = lit;
        if (texture) {
            Channels texel = blend(blend_across(texture->texels, reading->upper, reading->across),
                                   blend_across(texture->texels, reading->lower, reading->across),
                                   reading->down);
            color = (Channels){texel.red_and_blue * (lit.red_and_blue + 1) >> 8,
                               texel.green * (lit.green + 1) >> 8};
        }
        store(colors + x, (Words)(color.red_and_blue | color.green << 8));
    }
}

#define WIDE_TEXTURING_KERNELS  \
    {                           \
        sample_face, paint_coat \
    }
