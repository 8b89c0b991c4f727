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
        UnsignedWords packed = {0};
        for_each_axis (axis) {
            Floats steps = clamp_floats(vectors.axes[axis] * scale + (NORMAL_STEPS + 0.5f), 0,
                                        2 * NORMAL_STEPS);
            packed |= (UnsignedWords)(truncated(steps) - NORMAL_STEPS) << NORMAL_SHIFT >>
                      axis * NORMAL_BITS;
        }
        store(normals + x, (Words)packed);
    }
}

SIMD_TARGET static inline Floats inverse_roots(Floats values)
{
    Floats guess = (Floats)(ROOT_GUESS_BITS - (UnsignedWords)((Words)values >> 1));
    return guess * ROOT_STEP_GAIN * (ROOT_STEP_OFFSET - values * guess * guess);
}

SIMD_INLINE Floats lamp_strengths(const Lamp *lamp, Triples points, Triples normals)
{
    Triples to_lamp;
    for_each_axis (axis)
        to_lamp.axes[axis] = lamp->position[axis] - points.axes[axis];
    Floats distance_squared = dot(to_lamp, to_lamp);
    Floats inverse_distance = inverse_roots(distance_squared);
    Floats falloff = most(1 - distance_squared * lamp->inverse_radius_squared, all(0));
    Floats cosine = most(dot(normals, to_lamp) * (1 / NORMAL_LENGTH) * inverse_distance, all(0));
    Floats strength = falloff * falloff * cosine * (2 - cosine);
    if (!lamp->is_spot)
        return strength;
    Floats cone =
        dot_with(lamp->cone.slope, to_lamp) / square_root(distance_squared) + lamp->cone.offset;
    return strength * clamp_floats(cone, 0, 1);
}

SIMD_INLINE Words apply_light(Words colors, Triples light)
{
    Words factors[3];
    for_each_axis (i)
        factors[i] = truncated(least(light.axes[i], all(LIGHT_MAX)));
    Channels color = split(colors);
    Halves red_and_blue = share_of(color.red_and_blue << (15 - LIGHT_BITS),
                                   (Halves)low_halves(factors[0], factors[2]));
    Halves green = share_of(color.green << (15 - LIGHT_BITS), (Halves)factors[1]);
    return (Words)(clamp_to_bytes(red_and_blue) | clamp_to_bytes(green) << 8);
}

// A pixel is a long chain. Cut in three, more of its rounds overlap.
#define LIGHT_VECTORS_MAX 16

typedef struct LitVector {
    Triples points, normals, total;
} LitVector;

SIMD_INLINE void light_by_sun(LitVector *vector, const PackedNormal *normals, Row row, int x, int y,
                              const SceneLight *light)
{
    Triples normal;
    for_each_axis (axis)
        normal.axes[axis] = floats_of(
            (Words)((UnsignedWords)load(normals + x) << axis * NORMAL_BITS & ~0u << NORMAL_SHIFT));
    // TAG_SHADOWED becomes the sign.
    Floats facing = (Floats)((UnsignedWords)dot_with(light->sun_direction, normal) |
                             (UnsignedWords)load(row.tags + x) << 31);
    Mask is_sunlit = is_less(all(0), facing);
    for_each_axis (i)
        vector->total.axes[i] =
            light->ambient[i] +
            choose_floats(is_sunlit, all(light->sunlit_gain[i]), all(light->far_side_gain[i])) *
                facing;
    vector->normals = normal;
    vector->points =
        points_at(&light->rays, columns_from(x), (float)y, 1 / load_floats(row.inverse_depths + x));
}

SIMD_INLINE void light_by_lamps(LitVector *vector, int x, int y, const SceneLight *light)
{
    unsigned tile = (unsigned)y / TILE_HEIGHT * light->tiles_across + (unsigned)x / TILE_WIDTH;
    for (LampSet set = light->tile_lamps[tile]; set; set &= set - 1) {
        const Lamp *lamp = &light->lamps[__builtin_ctz(set)];
        uint32_t lit = lamp->lit[tile].rows[(unsigned)y % TILE_HEIGHT] >> (unsigned)x % TILE_WIDTH;
        Floats strength = choose_floats(
            mask_of(lit), lamp_strengths(lamp, vector->points, vector->normals), all(0));
        for_each_axis (i)
            vector->total.axes[i] += lamp->color[i] * strength;
    }
}

SIMD_TARGET static void light_row(PackedColor *restrict colors, const PackedNormal *normals,
                                  Row row, int width, int y, const SceneLight *restrict light)
{
    LitVector vectors[LIGHT_VECTORS_MAX];
    for (int left = 0; left < width; left += LIGHT_VECTORS_MAX * LANES) {
        int count = MIN(howmany(width - left, LANES), LIGHT_VECTORS_MAX);
        for (int i = 0, x = left; i < count; i++, x += LANES)
            light_by_sun(&vectors[i], normals, row, x, y, light);
        for (int i = 0, x = left; i < count; i++, x += LANES)
            light_by_lamps(&vectors[i], x, y, light);
        for (int i = 0, x = left; i < count; i++, x += LANES)
            store_where(~is_same(load(row.tags + x), all_words(TAG_SKY)), colors + x,
                        apply_light(load(colors + x), vectors[i].total));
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
