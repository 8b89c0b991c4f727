// The kernels for many pixels at a time, to be included after one processor's lanes. Each mirrors
// its twin in kernels_portable.c, which says what it computes.
#pragma once

#include "common/render/kernels.h"

// A vector that straddles two cache lines costs twice as much, so the loops that write the
// visibility buffer start on a boundary.
SIMD_TARGET static inline int first_column(Run run)
{
    return run.left & -LANES;
}

SIMD_TARGET static inline void draw_run(Row row, Run run, DepthRamp ramp, Tag tag,
                                        const Face *faces)
{
    Floats from_start = columns_from(first_column(run)) - ramp.start_x;
    for (int x = first_column(run); x < run.right; x += LANES, from_start += LANES) {
        Floats inverse_depth = least(ramp.start + ramp.per_x * from_start, all(ramp.limit));
        DepthTest contest =
            depth_test(inverse_depth, load_floats(row.inverse_depths + x), is_in_run(x, run));
        if (__builtin_expect(contest.has_tie, false)) {
            draw_run_portably(row, (Run){MAX(x, run.left), run.right}, ramp, tag, faces);
            return;
        }
        store_where(contest.wins, row.inverse_depths + x, (Words)inverse_depth);
        store_where(contest.wins, row.tags + x, all_words(tag));
    }
}

SIMD_TARGET static void draw_face(Visibility buffer, const Coverage *coverage, DepthPlane depth,
                                  Tag tag, const Face *faces)
{
    DepthSlope slope = depth_slope(coverage, depth);
    for (int y = coverage->top, bottom = coverage->bottom; y < bottom; y++) {
        Run run = {coverage->left[y], coverage->right[y]};
        if (run.left < run.right)
            draw_run(visibility_row(&buffer, y), run, depth_ramp(&slope, run, y), tag, faces);
    }
}

SIMD_TARGET static bool has_farther(const float *inverse_depths, size_t row_stride, Patch patch,
                                    float inverse_depth)
{
    for (int x = first_column(patch.columns); x < patch.columns.right; x += LANES) {
        Floats farthest = all(inverse_depth);
        for (int y = patch.top; y < patch.bottom; y++)
            farthest = least(farthest, load_floats(inverse_depths + y * row_stride + x));
        if (bits_of(is_less(farthest, all(inverse_depth)) & is_in_run(x, patch.columns)))
            return true;
    }
    return false;
}

// A bit for each of 64 pixels whose right-hand neighbour has another tag.
SIMD_TARGET static inline uint64_t find_changes(const Tag *tags)
{
    uint64_t same = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += LANES)
        same |= (uint64_t)bits_of(is_same(load(tags + i), load(tags + i + 1))) << i;
    return ~same;
}

// Takes many pixels at a time, because the end of each inner loop is mispredicted.
SIMD_TARGET static int find_runs(const Tag *tags, int width, int *ends)
{
    int count = 0;
    for (int x = 0; x < width; x += 64) {
        uint64_t changes = find_changes(tags + x);
        if (width - x <= 64)
            changes &= ((uint64_t)1 << (width - 1 - x)) - 1;
        for (; changes; changes &= changes - 1)
            ends[count++] = x + 1 + __builtin_ctzll(changes);
    }
    ends[count] = width;
    return count + 1;
}

SIMD_TARGET static void paint_plain(PackedColor *colors, Run run, PackedColor color)
{
    for (int x = run.left; x < run.right; x += LANES)
        store(colors + x, all_words(color));
}

// Each channel is worked on in 16 bits, where from * 256 + (to - from) * weight wraps to the right
// answer.
SIMD_TARGET static inline Words mix(PackedColor from, PackedColor to, Floats weight)
{
    Words whole = truncated(weight);
    Halves weights = (Halves)(whole | whole << 16);
    Halves froms = (Halves)all_words(from), tos = (Halves)all_words(to);
    Halves red_and_blue = (froms << 8) + ((tos & 0xff) - (froms & 0xff)) * weights;
    Halves green = (froms & 0xff00) + ((tos >> 8) - (froms >> 8)) * weights;
    return (Words)(red_and_blue >> 8 | (green & 0xff00));
}

typedef struct Stripes {
    Floats footprint, sum;
} Stripes;

SIMD_TARGET static inline Stripes sample_stripes(const Mapping *checker, const Gradient *axis,
                                                 Floats x, float y, Floats depth_cm)
{
    Floats from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    Floats across = magnitude(axis->per_x - from_eye * checker->inverse_depth_per_x);
    Floats down = magnitude(axis->per_y - from_eye * checker->inverse_depth_per_y);
    Floats footprint = least((across + down) * depth_cm + FOOTPRINT_MIN, all(FOOTPRINT_MAX));

    Floats periods = (axis->at_eye + from_eye) * 0.5f;
    Floats sum = magnitude(periods - floor_of(periods) - 0.5f) * 4 - 1;
    return (Stripes){footprint, most(least(sum, footprint), -footprint)};
}

// A pixel is a long chain with a division at each end. Cut in three, more of its rounds overlap.
SIMD_TARGET static void paint_checker(PackedColor *colors, Run run, PackedColor color,
                                      const Mapping *checker, const float *inverse_depths, int y)
{
    // A copy cannot be changed by the stores, so it is read once and not in every round.
    Mapping pattern = *checker;
    Stripes along_u[IMAGE_SIDE_MAX / LANES], along_v[IMAGE_SIDE_MAX / LANES];
    Floats columns = columns_from(run.left);
    Floats next_depth_cm = 1 / load_floats(inverse_depths + run.left);
    for (int x = run.left, i = 0; x < run.right; x += LANES, columns += LANES, i++) {
        Floats depth_cm = next_depth_cm;
        next_depth_cm = 1 / load_floats(inverse_depths + x + LANES);
        along_u[i] = sample_stripes(&pattern, &pattern.u, columns, (float)y, depth_cm);
        along_v[i] = sample_stripes(&pattern, &pattern.v, columns, (float)y, depth_cm);
    }
    for (int x = run.left, i = 0; x < run.right; x += LANES, i++) {
        Stripes u = along_u[i], v = along_v[i];
        Floats average = u.sum * v.sum / (u.footprint * v.footprint);
        Floats contrast = (FOOTPRINT_MAX - most(u.footprint, v.footprint)) *
                          (FADE_PER_FOOTPRINT * CHECKER_CONTRAST);
        Floats weight = CHECKER_MEAN_WEIGHT + average * least(contrast, all(CHECKER_CONTRAST));
        store(colors + x, mix(0, color, weight));
    }
}

SIMD_TARGET static void paint_sky(PackedColor *colors, Run run, const SkyRow *row)
{
    SkyRow sky = *row;
    for (int x = run.left; x < run.right; x += LANES) {
        Floats length = load_floats(sky.lengths + x);
        Floats weight = sky.rise * sky.gain / (sky.rise + sky.softness * length);
        store(colors + x, mix(sky.horizon_color, sky.far_color, weight));
    }
}

SIMD_TARGET static inline Words encode_depths(Floats inverse_depth)
{
    Floats units = least(DEPTH_UNITS_PER_CM / inverse_depth + 0.5f, all(DEPTH_UNITS_MAX));
    return choose(is_less(all(0), inverse_depth), truncated(units), all_words(0));
}

SIMD_TARGET static void finish_row(const PackedColor *colors, Row row, int width, uint8_t *rgb,
                                   uint16_t *depth)
{
    int x = 0;
    for (; x + LANES <= width; x += LANES) {
        if (rgb)
            store_three_bytes(rgb + 3 * x, load(colors + x));
        if (depth)
            store_two_bytes(depth + x, encode_depths(load_floats(row.inverse_depths + x)));
        store(row.inverse_depths + x, all_words(0));
        store(row.tags + x, all_words(TAG_SKY));
    }
    if (x < width)
        KERNELS_PORTABLE.finish_row(colors + x, (Row){row.inverse_depths + x, row.tags + x},
                                    width - x, rgb ? rgb + 3 * x : NULL, depth ? depth + x : NULL);
}

#define SIMD_KERNELS                                                                         \
    {                                                                                        \
        draw_face, has_farther, find_runs, paint_plain, paint_checker, paint_sky, finish_row \
    }

// Texturing

typedef struct Coordinates {
    Floats value, across, down;
} Coordinates;

SIMD_TARGET static inline Coordinates coordinates_at(const Mapping *mapping, const Gradient *axis,
                                                     float side, Floats x, float y, Floats depth_cm)
{
    Floats from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    Floats scale = side * depth_cm;
    return (Coordinates){axis->at_eye + from_eye,
                         (axis->per_x - from_eye * mapping->inverse_depth_per_x) * scale,
                         (axis->per_y - from_eye * mapping->inverse_depth_per_y) * scale};
}

SIMD_TARGET static inline Floats footprints_squared_of(Coordinates u, Coordinates v)
{
    return most(u.across * u.across + v.across * v.across, u.down * u.down + v.down * v.down);
}

SIMD_TARGET static void sample_face(Samples *restrict samples, Run run,
                                    const Mapping *shared_mapping, const Gradient *shared_facing,
                                    bool is_shadowed, const float *inverse_depths, int y)
{
    Mapping mapping = *shared_mapping;
    Gradient facing = *shared_facing;
    Floats columns = columns_from(run.left);
    float row = (float)y;
    int32_t sign = is_shadowed ? INT32_MIN : 0;
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats depth_cm = 1 / load_floats(inverse_depths + x);
        Coordinates u = coordinates_at(&mapping, &mapping.u, mapping.width, columns, row, depth_cm);
        Coordinates v =
            coordinates_at(&mapping, &mapping.v, mapping.height, columns, row, depth_cm);
        store(samples->u + x, (Words)u.value);
        store(samples->v + x, (Words)v.value);
        store(samples->footprints_squared + x, (Words)footprints_squared_of(u, v));
        store(samples->facings + x,
              (Words)(facing.at_eye +
                      (facing.first + facing.per_y * row + facing.per_x * columns) * depth_cm) |
                  sign);
    }
}

// Colours, with 16 bits for each channel.
typedef struct Channels {
    Halves red_and_blue, green;
} Channels;

SIMD_TARGET static inline Channels split(Words colors)
{
    return (Channels){(Halves)colors & 0xff, (Halves)colors >> 8};
}

// Only the lowest byte of each weight counts.
SIMD_TARGET static inline Channels blend(Channels from, Channels to, Words weights)
{
    Halves shares = low_byte_twice(weights) << 7;
    return (Channels){from.red_and_blue + share_of(to.red_and_blue - from.red_and_blue, shares),
                      from.green + share_of(to.green - from.green, shares)};
}

SIMD_TARGET static inline Words mip_levels_for(const Texture *texture, Floats footprint_squared)
{
    Words levels = ((Words)most(footprint_squared, all(1)) + MIP_LEVEL_BIAS) >> 24;
    return least_word(levels, all_words((uint32_t)texture->level_count - 1));
}

SIMD_TARGET static inline Words sides_at(int32_t side, Words levels)
{
    return most_word(side >> levels, all_words(1));
}

SIMD_TARGET static inline Words places_along(Floats coordinate, Words side, bool repeats)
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

SIMD_INLINE Channels blend_across(const PackedColor *texels, const uint32_t *indices, Words across)
{
    Pairs pairs = load_pairs(texels, indices);
    return blend(split(pairs.first), split(pairs.second), across);
}

// Where the pixels of one vector read a texture.
typedef struct TexelFetch {
    Words across, down;
    uint32_t upper[LANES], lower[LANES];
} TexelFetch;

SIMD_INLINE void plan_texel_fetch(TexelFetch *fetch, const Texture *texture, bool repeats, Floats u,
                                  Floats v, Floats footprint_squared)
{
    Words levels = mip_levels_for(texture, footprint_squared);
    Words width = sides_at(texture->width, levels), height = sides_at(texture->height, levels);
    Words across = places_along(u, width, repeats), down = places_along(v, height, repeats);
    Words upper = look_up(texture->level_starts, levels) +
                  short_product(down >> TEXEL_STEP_BITS, width + 1) + (across >> TEXEL_STEP_BITS);
    fetch->across = across;
    fetch->down = down;
    store(fetch->upper, upper);
    store(fetch->lower, upper + width + 1);
}

SIMD_INLINE Words fetch_lit_texels(const PackedColor *texels, const TexelFetch *fetch, Channels lit)
{
    Channels texel = blend(blend_across(texels, fetch->upper, fetch->across),
                           blend_across(texels, fetch->lower, fetch->across), fetch->down);
    return (Words)(texel.red_and_blue * (lit.red_and_blue + 1) >> 8 |
                   (texel.green * (lit.green + 1) & 0xff00));
}

SIMD_TARGET static inline Channels light_material(const ShadedMaterial *material, Floats facing)
{
    Words extreme =
        choose(is_less(all(0), facing), all_words(material->sunlit), all_words(material->far_side));
    return blend(split(all_words(material->shaded)), split(extreme),
                 truncated(least(magnitude(facing) * 256, all(255))));
}

// Two short loops overlap their rounds better than one long one.
SIMD_TARGET static void paint_material(PackedColor *restrict colors, Run run,
                                       const ShadedMaterial *restrict material, bool repeats,
                                       const Samples *restrict samples)
{
    TexelFetch readings[IMAGE_SIDE_MAX / LANES], *reading = readings;
    const Texture *texture = material->texture;
    for (int x = run.left; texture && x < run.right; x += LANES)
        plan_texel_fetch(reading++, texture, repeats, load_floats(samples->u + x),
                         load_floats(samples->v + x), load_floats(samples->footprints_squared + x));
    reading = readings;
    Words lit_facing = (Words)all(samples->facings[run.left]);
    Channels lit = light_material(material, (Floats)lit_facing);
    for (int x = run.left; x < run.right; x += LANES, reading++) {
        // A flat face has the same light all over.
        Words facing = load(samples->facings + x);
        if (bits_of(is_same(facing, lit_facing)) != EVERY_LANE) {
            lit_facing = facing;
            lit = light_material(material, (Floats)facing);
        }
        store(colors + x, texture ? fetch_lit_texels(texture->texels, reading, lit)
                                  : (Words)(lit.red_and_blue | lit.green << 8));
    }
}

#define SIMD_TEXTURING_KERNELS      \
    {                               \
        sample_face, paint_material \
    }
