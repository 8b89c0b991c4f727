#include <math.h>
#include <string.h>

#include "common/render/texturing.h"

// A coordinate at one pixel, and how far it moves to the next pixel across and down, in texels.
typedef struct Coordinate {
    float value, across, down;
} Coordinate;

static inline Coordinate coordinate_at(const Mapping *mapping, const Gradient *axis, float side,
                                       float x, float y, float depth_cm)
{
    float from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    float scale = side * depth_cm;
    return (Coordinate){axis->at_eye + from_eye,
                        (axis->per_x - from_eye * mapping->inverse_depth_per_x) * scale,
                        (axis->per_y - from_eye * mapping->inverse_depth_per_y) * scale};
}

static void sample_face(Samples *samples, Run run, const Mapping *mapping, const Gradient *facing,
                        const float *inverse_depths, int y)
{
    for (int x = run.left; x < run.right; x++) {
        float depth_cm = 1 / inverse_depths[x], column = (float)x, row = (float)y;
        Coordinate u = coordinate_at(mapping, &mapping->u, mapping->width, column, row, depth_cm);
        Coordinate v = coordinate_at(mapping, &mapping->v, mapping->height, column, row, depth_cm);
        samples->u[x] = u.value;
        samples->v[x] = v.value;
        samples->footprints_squared[x] =
            MAX(u.across * u.across + v.across * v.across, u.down * u.down + v.down * v.down);
        samples->facings[x] =
            facing->at_eye +
            (facing->first + facing->per_y * row + facing->per_x * column) * depth_cm;
    }
}

// Takes `weight` parts in 256 of `to`. It rounds, since the errors of several would add up.
static inline PackedColor blend(PackedColor from, PackedColor to, uint32_t weight)
{
    uint32_t red_and_blue = (from & RED_AND_BLUE) * (256 - weight) + (to & RED_AND_BLUE) * weight;
    uint32_t green = (from & GREEN) * (256 - weight) + (to & GREEN) * weight;
    return ((red_and_blue + 0x00800080) >> 8 & RED_AND_BLUE) | ((green + 0x8000) >> 8 & GREEN);
}

// Here and below, MIN and MAX also turn NaN into their second argument.
static inline int32_t level_for(const Texture *texture, float footprint_squared)
{
    footprint_squared = MAX(footprint_squared, 1.0f);
    int32_t bits;
    memcpy(&bits, &footprint_squared, sizeof bits);
    return MIN((bits + LEVEL_BIAS) >> 24, texture->level_count - 1);
}

// The steps from the centre of the first texel.
static inline int32_t place_along(float coordinate, int32_t side, bool repeats)
{
    float share = repeats ? coordinate - floorf(coordinate) : coordinate;
    share = MAX(share, 0.0f);
    int32_t length = side * TEXEL_STEPS;
    int32_t place = (int32_t)(MIN(share, 1.0f) * (float)length) - TEXEL_STEPS / 2;
    if (repeats)
        return place < 0 ? place + length : place;
    return MIN(MAX(place, 0), length - TEXEL_STEPS);
}

// Blends the four nearest texels of the level whose texels are nearest to a pixel in size.
static inline PackedColor read_texture(const Texture *texture, bool repeats, const Samples *samples,
                                       int x)
{
    int32_t level = level_for(texture, samples->footprints_squared[x]);
    int32_t width = texture_side_at(texture->width, level);
    int32_t across = place_along(samples->u[x], width, repeats);
    int32_t down = place_along(samples->v[x], texture_side_at(texture->height, level), repeats);
    const PackedColor *upper =
        &texture->texels[texture->level_starts[level] + down / TEXEL_STEPS * (width + 1) +
                         across / TEXEL_STEPS];
    const PackedColor *lower = upper + width + 1;
    return blend(blend(upper[0], upper[1], across % TEXEL_STEPS),
                 blend(lower[0], lower[1], across % TEXEL_STEPS), down % TEXEL_STEPS);
}

static void paint_coat(PackedColor *colors, Run run, const ShadedMaterial *coat, bool repeats,
                       const Samples *samples)
{
    for (int x = run.left; x < run.right; x++) {
        float facing = samples->facings[x], weight = fabsf(facing) * 256;
        colors[x] = blend(coat->shaded, facing > 0 ? coat->sunlit : coat->far_side,
                          (uint32_t)MIN(weight, 255.0f));
        if (coat->texture) {
            Color texel = color_unpack(read_texture(coat->texture, repeats, samples, x));
            colors[x] = color_pack(color_tint(texel, color_unpack(colors[x])));
        }
    }
}

const TexturingKernels TEXTURING_KERNELS_PORTABLE = {sample_face, paint_coat};
