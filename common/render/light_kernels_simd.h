// The light kernels for many pixels at a time, to be included after one processor's lanes. Each
// mirrors its twin in light_kernels_portable.c, which says what it computes.
#pragma once

#include "common/render/kernels_simd.h"
#include "common/render/light_kernels.h"
#include "common/render/shadow_kernels_simd.h"

SIMD_TARGET static inline Triples gradients_at(const Gradient gradients[3],
                                               const float *inverse_depths, int x, int y)
{
    Floats depth_cm = 1 / load_floats(inverse_depths + x), columns = columns_from(x);
    Triples values;
    for_each_axis (i) {
        const Gradient *gradient = &gradients[i];
        values.axes[i] =
            gradient->at_eye +
            (gradient->first + gradient->per_y * (float)y + gradient->per_x * columns) * depth_cm;
    }
    return values;
}

SIMD_TARGET static inline Floats clamp_floats(Floats values, float low, float high)
{
    return least(most(values, all(low)), all(high));
}

SIMD_TARGET static inline Words channels_of(Words colors, int channel)
{
    return colors >> 8 * channel & 0xff;
}

SIMD_TARGET static inline Words multiply(Words colors, Triples factors)
{
    Words products = all_words(0);
    for_each_axis (i)
        products |= truncated(clamp_floats(
                        floats_of(channels_of(colors, i)) * factors.axes[i] + 0.5f, 0, 255))
                    << 8 * i;
    return products;
}

SIMD_TARGET static void tint_run(PackedColor *colors, Run run, const Gradient tint[3],
                                 const float *inverse_depths, int y)
{
    for (int x = first_column(run); x < run.right; x += LANES) {
        Triples factors = gradients_at(tint, inverse_depths, x, y);
        for_each_axis (i)
            factors.axes[i] = clamp_floats(factors.axes[i], 0, 1);
        store_where(is_in_run(x, run), colors + x, multiply(load(colors + x), factors));
    }
}

SIMD_TARGET static void paint_normals(PackedNormal *restrict normals, Run run,
                                      const Gradient normal[3], const float *inverse_depths, int y)
{
    for (int x = run.left; x < run.right; x += LANES) {
        Triples vectors = gradients_at(normal, inverse_depths, x, y);
        Floats scale = NORMAL_STEPS / square_root(dot(vectors, vectors));
        Words packed = all_words(0);
        for_each_axis (axis)
            packed |= truncated(clamp_floats(vectors.axes[axis] * scale + (NORMAL_STEPS + 0.5f), 0,
                                             2 * NORMAL_STEPS))
                      << axis * NORMAL_BITS;
        store(normals + x, packed);
    }
}

SIMD_TARGET static inline Floats lamp_strengths(const Lamp *lamp, Triples points, Triples normals)
{
    Triples to_lamp;
    for_each_axis (axis)
        to_lamp.axes[axis] = lamp->position[axis] - points.axes[axis];
    Floats distance_squared = dot(to_lamp, to_lamp);
    Floats inverse_distance = 1 / square_root(distance_squared);
    Floats falloff = most(1 - distance_squared * lamp->inverse_radius_squared, all(0));
    Floats cosine = clamp_floats(dot(normals, to_lamp) * inverse_distance, 0, 1);
    Floats cone = dot_with(lamp->cone.slope, to_lamp) * inverse_distance + lamp->cone.offset;
    return falloff * falloff * (cosine * (2 - cosine)) * clamp_floats(cone, 0, 1);
}

SIMD_TARGET static void light_row(PackedColor *restrict colors, const PackedNormal *normals,
                                  Row row, int width, int y, const SceneLight *restrict light)
{
    int first_tile = y / TILE_HEIGHT * light->tiles_across, tile_row = y % TILE_HEIGHT;
    for (int x = 0; x < width; x += LANES) {
        Words tags = load(row.tags + x), packed = load(normals + x);
        Mask is_surface = ~is_same(tags, all_words(TAG_SKY));
        if (!bits_of(is_surface))
            continue;
        Triples normal, total,
            points = points_at(&light->rays, columns_from(x), (float)y,
                               1 / load_floats(row.inverse_depths + x));
        for_each_axis (axis) {
            Words steps = packed >> axis * NORMAL_BITS & ((1 << NORMAL_BITS) - 1);
            normal.axes[axis] = floats_of(steps - NORMAL_STEPS) * (1.0f / NORMAL_STEPS);
        }
        // TAG_SHADOWED becomes the sign.
        Floats facing = (Floats)((Words)dot_with(light->sun_direction, normal) |
                                 (-(tags & TAG_SHADOWED) & INT32_MIN));
        Floats dimming = 1 + (float)FAR_SIDE_DIMMING * least(facing, all(0));
        for_each_axis (i)
            total.axes[i] =
                light->ambient[i] * dimming + (1 - light->ambient[i]) * most(facing, all(0));

        int tile = first_tile + x / TILE_WIDTH;
        for (LampSet set = light->tile_lamps[tile]; set; set &= set - 1) {
            const Lamp *lamp = &light->lamps[__builtin_ctz(set)];
            Floats strength =
                choose_floats(mask_of(lamp->lit[tile].rows[tile_row] >> x % TILE_WIDTH),
                              lamp_strengths(lamp, points, normal), all(0));
            for_each_axis (i)
                total.axes[i] += lamp->color[i] * strength;
        }
        store_where(is_surface, colors + x, multiply(load(colors + x), total));
    }
}

SIMD_TARGET static void emit_run(PackedColor *colors, Run run, const PackedColor *emission)
{
    for (int x = first_column(run); x < run.right; x += LANES) {
        Words old = load(colors + x), emitted = load(emission + x), brighter = all_words(0);
        for_each_axis (i)
            brighter |= most_word(channels_of(old, i), channels_of(emitted, i)) << 8 * i;
        store_where(is_in_run(x, run), colors + x, brighter);
    }
}

// As in mix, each channel wraps to the right answer in 16 bits.
SIMD_TARGET static void fog_row(PackedColor *restrict colors, const float *inverse_depths,
                                int width, const FogRow *restrict fog)
{
    Halves tos = (Halves)all_words(fog->color);
    for (int x = 0; x < width; x += LANES) {
        Floats inverse_depth = load_floats(inverse_depths + x);
        Words whole = truncated(clamp_floats(
            load_floats(fog->lengths + x) / inverse_depth * fog->gain - fog->offset, 0, 256));
        Halves weights = (Halves)(whole | whole << 16), froms = (Halves)load(colors + x);
        Halves red_and_blue = (froms << 8) + ((tos & 0xff) - (froms & 0xff)) * weights;
        Halves green = (froms & 0xff00) + ((tos >> 8) - (froms >> 8)) * weights;
        store_where(is_less(all(0), inverse_depth), colors + x,
                    (Words)(red_and_blue >> 8 | (green & 0xff00)));
    }
}

#define SIMD_LIGHT_KERNELS                                    \
    {                                                         \
        tint_run, paint_normals, light_row, emit_run, fog_row \
    }
