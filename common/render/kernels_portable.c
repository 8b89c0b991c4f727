// The kernels in plain C, a pixel at a time. This file defines the pixels.
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/render/kernels.h"

void draw_run_portably(Row row, Run run, DepthRamp ramp, Tag tag, const Face *faces)
{
    for (int x = run.left; x < run.right; x++) {
        float inverse_depth = ramp.start + ramp.per_x * ((float)x - ramp.start_x);
        draw_pixel(row, x, MIN(inverse_depth, ramp.limit), tag, faces);
    }
}

static void draw_face(Visibility buffer, const Coverage *coverage, DepthPlane depth, Tag tag,
                      const Face *faces)
{
    DepthSlope slope = depth_slope(coverage, depth);
    for (int y = coverage->top; y < coverage->bottom; y++) {
        Run run = {coverage->left[y], coverage->right[y]};
        if (run.left < run.right)
            draw_run_portably(visibility_row(&buffer, y), run, depth_ramp(&slope, run, y), tag,
                              faces);
    }
}

static bool has_farther(const float *inverse_depths, size_t row_stride, Patch patch,
                        float inverse_depth)
{
    for (int y = patch.top; y < patch.bottom; y++)
        for (int x = patch.columns.left; x < patch.columns.right; x++)
            if (inverse_depths[y * row_stride + x] < inverse_depth)
                return true;
    return false;
}

static int find_runs(const Tag *tags, int width, int *ends)
{
    int count = 0;
    for (int x = 1; x < width; x++)
        if (tags[x] != tags[x - 1])
            ends[count++] = x;
    ends[count] = width;
    return count + 1;
}

static void paint_plain(PackedColor *colors, Run run, PackedColor color)
{
    for (int x = run.left; x < run.right; x++)
        colors[x] = color;
}

// Takes `weight` parts in 256 of `to`.
static PackedColor mix(PackedColor from, PackedColor to, uint32_t weight)
{
    uint32_t red_and_blue = (from & RED_AND_BLUE) * (256 - weight) + (to & RED_AND_BLUE) * weight;
    uint32_t green = (from & GREEN) * (256 - weight) + (to & GREEN) * weight;
    return (red_and_blue >> 8 & RED_AND_BLUE) | (green >> 8 & GREEN);
}

// A square wave of +1 and -1 along one axis, as one pixel sees it.
typedef struct Stripe {
    float footprint; // the pixel's width
    float sum;       // the wave's integral over that width
} Stripe;

static inline Stripe sample_stripe(const Mapping *checker, const Gradient *axis, float x, float y,
                                   float depth_cm)
{
    float from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    float across = fabsf(axis->per_x - from_eye * checker->inverse_depth_per_x);
    float down = fabsf(axis->per_y - from_eye * checker->inverse_depth_per_y);
    float footprint = (across + down) * depth_cm + FOOTPRINT_MIN;
    footprint = MIN(footprint, FOOTPRINT_MAX);

    float periods = (axis->at_eye + from_eye) * 0.5f;
    // Twice the distance to the nearest edge, with the sign of the square.
    float sum = fabsf(periods - floorf(periods) - 0.5f) * 4 - 1;
    sum = MIN(sum, footprint);
    return (Stripe){footprint, MAX(sum, -footprint)};
}

// Averages the pattern over each pixel's footprint, so that its edges are smooth and move smoothly.
static void paint_checker(PackedColor *colors, Run run, PackedColor color, const Mapping *checker,
                          const float *inverse_depths, int y)
{
    for (int x = run.left; x < run.right; x++) {
        float depth_cm = 1 / inverse_depths[x];
        Stripe u = sample_stripe(checker, &checker->u, (float)x, (float)y, depth_cm);
        Stripe v = sample_stripe(checker, &checker->v, (float)x, (float)y, depth_cm);
        float average = u.sum * v.sum / (u.footprint * v.footprint);
        float contrast = (FOOTPRINT_MAX - MAX(u.footprint, v.footprint)) *
                         (FADE_PER_FOOTPRINT * CHECKER_CONTRAST);
        float weight = CHECKER_MEAN_WEIGHT + average * MIN(contrast, CHECKER_CONTRAST);
        colors[x] = mix(0, color, (uint32_t)weight);
    }
}

static void paint_sky(PackedColor *colors, Run run, const SkyRow *sky)
{
    for (int x = run.left; x < run.right; x++) {
        float weight = sky->rise * sky->gain / (sky->rise + sky->softness * sky->lengths[x]);
        colors[x] = mix(sky->horizon_color, sky->far_color, (uint32_t)weight);
    }
}

static void finish_row(const PackedColor *colors, Row row, int width, uint8_t *rgb, uint16_t *depth)
{
    for (int x = 0; x < width; x++) {
        for (int channel = 0; rgb && channel < 3; channel++)
            rgb[3 * x + channel] = (uint8_t)(colors[x] >> 8 * channel);
        if (depth)
            depth[x] = encode_depth(row.inverse_depths[x]);
        row.inverse_depths[x] = 0;
        row.tags[x] = TAG_SKY;
    }
}

const Kernels KERNELS_PORTABLE = {draw_face,     has_farther, find_runs, paint_plain,
                                  paint_checker, paint_sky,   finish_row};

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

static inline float footprint_squared_of(Coordinate u, Coordinate v)
{
    return MAX(u.across * u.across + v.across * v.across, u.down * u.down + v.down * v.down);
}

static void sample_face(Samples *samples, Run run, const Mapping *mapping, const Gradient *facing,
                        bool is_shadowed, const float *inverse_depths, int y)
{
    for (int x = run.left; x < run.right; x++) {
        float depth_cm = 1 / inverse_depths[x], column = (float)x, row = (float)y;
        Coordinate u = coordinate_at(mapping, &mapping->u, mapping->width, column, row, depth_cm);
        Coordinate v = coordinate_at(mapping, &mapping->v, mapping->height, column, row, depth_cm);
        samples->u[x] = u.value;
        samples->v[x] = v.value;
        samples->footprints_squared[x] = footprint_squared_of(u, v);
        float cosine = facing->at_eye +
                       (facing->first + facing->per_y * row + facing->per_x * column) * depth_cm;
        samples->facings[x] = is_shadowed ? -fabsf(cosine) : cosine;
    }
}

// Here and below, MIN and MAX also turn NaN into their second argument.
static inline int32_t mip_level_for(const Texture *texture, float footprint_squared)
{
    footprint_squared = MAX(footprint_squared, 1.0f);
    int32_t bits;
    memcpy(&bits, &footprint_squared, sizeof bits);
    return MIN((bits + MIP_LEVEL_BIAS) >> 24, texture->level_count - 1);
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

// Bilinear filtering, in the mipmap level whose texels are nearest to a pixel in size.
static inline PackedColor read_texture(const Texture *texture, bool repeats, float u, float v,
                                       float footprint_squared)
{
    int32_t level = mip_level_for(texture, footprint_squared);
    int32_t width = texture_side_at(texture->width, level);
    int32_t across = place_along(u, width, repeats);
    int32_t down = place_along(v, texture_side_at(texture->height, level), repeats);
    const PackedColor *upper =
        &texture->texels[texture->level_starts[level] + down / TEXEL_STEPS * (width + 1) +
                         across / TEXEL_STEPS];
    const PackedColor *lower = upper + width + 1;
    return color_blend(color_blend(upper[0], upper[1], across % TEXEL_STEPS),
                       color_blend(lower[0], lower[1], across % TEXEL_STEPS), down % TEXEL_STEPS);
}

static inline PackedColor tint_texel(PackedColor texel, PackedColor lit)
{
    return color_pack(color_tint(color_unpack(texel), color_unpack(lit)));
}

static void paint_material(PackedColor *colors, Run run, const ShadedMaterial *material,
                           bool repeats, const Samples *samples)
{
    for (int x = run.left; x < run.right; x++) {
        colors[x] = material_lit_color(material, samples->facings[x]);
        if (material->texture)
            colors[x] = tint_texel(read_texture(material->texture, repeats, samples->u[x],
                                                samples->v[x], samples->footprints_squared[x]),
                                   colors[x]);
    }
}

const TexturingKernels TEXTURING_KERNELS_PORTABLE = {sample_face, paint_material};
