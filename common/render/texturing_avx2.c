// Each of these mirrors its twin in texturing_portable.c, which says what it computes.
#include "common/render/texturing.h"

#ifdef __x86_64__

#include "common/render/avx2.h"

typedef struct Coordinates {
    Floats value, across, down;
} Coordinates;

AVX2 static inline Coordinates coordinates_at(const Mapping *mapping, const Gradient *axis,
                                              float side, Floats x, float y, Floats depth_cm)
{
    Floats from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    Floats scale = side * depth_cm;
    return (Coordinates){axis->at_eye + from_eye,
                         (axis->per_x - from_eye * mapping->inverse_depth_per_x) * scale,
                         (axis->per_y - from_eye * mapping->inverse_depth_per_y) * scale};
}

AVX2 static void sample_face(Samples *restrict samples, Run run, const Mapping *restrict mapping,
                             const Gradient *restrict facing, const float *inverse_depths, int y)
{
    Floats columns = columns_from(run.left);
    float row = (float)y;
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats depth_cm = 1 / _mm256_loadu_ps(inverse_depths + x);
        Coordinates u =
            coordinates_at(mapping, &mapping->u, mapping->width, columns, row, depth_cm);
        Coordinates v =
            coordinates_at(mapping, &mapping->v, mapping->height, columns, row, depth_cm);
        _mm256_storeu_ps(samples->u + x, u.value);
        _mm256_storeu_ps(samples->v + x, v.value);
        _mm256_storeu_ps(samples->footprints_squared + x,
                         _mm256_max_ps(u.across * u.across + v.across * v.across,
                                       u.down * u.down + v.down * v.down));
        _mm256_storeu_ps(samples->facings + x,
                         facing->at_eye +
                             (facing->first + facing->per_y * row + facing->per_x * columns) *
                                 depth_cm);
    }
}

// Eight colours, with 16 bits for each channel.
typedef struct Channels {
    Integers red_and_blue, green;
} Channels;

AVX2 static inline Channels split(Integers colors)
{
    return (Channels){colors & _mm256_set1_epi16(0xff), _mm256_srli_epi16(colors, 8)};
}

// Only the lowest byte of each weight counts.
AVX2 static inline Channels blend(Channels from, Channels to, Integers weights)
{
    __m128i twice = _mm_setr_epi8(-1, 0, -1, 0, -1, 4, -1, 4, -1, 8, -1, 8, -1, 12, -1, 12);
    Integers shares =
        _mm256_srli_epi16(_mm256_shuffle_epi8(weights, _mm256_broadcastsi128_si256(twice)), 1);
    Integers red_and_blue_change = _mm256_sub_epi16(to.red_and_blue, from.red_and_blue);
    Integers green_change = _mm256_sub_epi16(to.green, from.green);
    return (Channels){
        _mm256_add_epi16(from.red_and_blue, _mm256_mulhrs_epi16(red_and_blue_change, shares)),
        _mm256_add_epi16(from.green, _mm256_mulhrs_epi16(green_change, shares))};
}

AVX2 static inline Integers tint_channel(Integers channel, Integers tint)
{
    return _mm256_srli_epi16(_mm256_add_epi16(_mm256_mullo_epi16(channel, tint), channel), 8);
}

AVX2 static inline Words levels_for(const Texture *texture, Floats footprint_squared)
{
    Words levels = ((Words)_mm256_max_ps(footprint_squared, all(1)) + LEVEL_BIAS) >> 24;
    return (Words)_mm256_min_epi32((Integers)levels, _mm256_set1_epi32(texture->level_count - 1));
}

AVX2 static inline Words sides_at(int32_t side, Words levels)
{
    return (Words)_mm256_max_epi32((Integers)(side >> levels), _mm256_set1_epi32(1));
}

AVX2 static inline Words starts_of(const Texture *texture, Words levels)
{
    const uint32_t *starts = (const uint32_t *)texture->level_starts;
    return (Words)_mm256_blendv_epi8(
        _mm256_permutevar8x32_epi32(load(starts), (Integers)levels),
        _mm256_permutevar8x32_epi32(load(starts + LANES), (Integers)levels),
        (Integers)(levels >= LANES));
}

AVX2 static inline Words places_along(Floats coordinate, Words side, bool repeats)
{
    Floats share = coordinate;
    if (repeats)
        share -= _mm256_floor_ps(coordinate);
    share = _mm256_min_ps(_mm256_max_ps(share, all(0)), all(1));
    Words length = side * TEXEL_STEPS;
    Words place =
        (Words)_mm256_cvttps_epi32(share * _mm256_cvtepi32_ps((Integers)length)) - TEXEL_STEPS / 2;
    if (repeats)
        return place + (length & (place < 0));
    return (Words)_mm256_min_epi32((Integers)(place & (place > 0)),
                                   (Integers)(length - TEXEL_STEPS));
}

// Four texels, each with the one after it. Plain loads beat the gather instruction on many
// processors.
AVX2 static inline Floats load_pairs(const PackedColor *texels, const uint32_t *indices)
{
    __m128 low = _mm_loadh_pi((__m128)_mm_loadu_si64(texels + indices[0]),
                              (const __m64 *)(texels + indices[1]));
    __m128 high = _mm_loadh_pi((__m128)_mm_loadu_si64(texels + indices[4]),
                               (const __m64 *)(texels + indices[5]));
    return _mm256_set_m128(high, low);
}

AVX2 static inline Channels blend_across(const PackedColor *texels, const uint32_t *indices,
                                         Words across)
{
    Floats first = load_pairs(texels, indices), second = load_pairs(texels, indices + 2);
    return blend(split((Integers)_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0))),
                 split((Integers)_mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1))),
                 (Integers)across);
}

// Where eight pixels read a texture.
typedef struct Reading {
    Words across, down;
    uint32_t upper[LANES], lower[LANES];
} Reading;

AVX2 static inline void plan_reading(Reading *reading, const Texture *texture, bool repeats,
                                     const Samples *samples, int x)
{
    Words levels = levels_for(texture, _mm256_loadu_ps(samples->footprints_squared + x));
    Words width = sides_at(texture->width, levels), height = sides_at(texture->height, levels);
    Words across = places_along(_mm256_loadu_ps(samples->u + x), width, repeats);
    Words down = places_along(_mm256_loadu_ps(samples->v + x), height, repeats);
    // Both factors fit in 16 bits, where multiplying takes half as long.
    Words rows =
        (Words)_mm256_madd_epi16((Integers)(down >> TEXEL_STEP_BITS), (Integers)(width + 1));
    Words upper = starts_of(texture, levels) + rows + (across >> TEXEL_STEP_BITS);
    reading->across = across;
    reading->down = down;
    store(reading->upper, (Integers)upper);
    store(reading->lower, (Integers)(upper + width + 1));
}

AVX2 static inline Channels light_coat(const Coat *coat, Floats facing)
{
    Integers extreme =
        _mm256_blendv_epi8(_mm256_set1_epi32((int)coat->far_side),
                           _mm256_set1_epi32((int)coat->sunlit), (Integers)(facing > 0));
    return blend(split(_mm256_set1_epi32((int)coat->shaded)), split(extreme),
                 _mm256_cvttps_epi32(_mm256_min_ps(magnitude(facing) * 256, all(255))));
}

// Two short loops overlap their rounds better than one long one.
AVX2 static void paint_coat(PackedColor *restrict colors, Run run, const Coat *restrict coat,
                            bool repeats, const Samples *restrict samples)
{
    Reading readings[IMAGE_SIDE_MAX / LANES], *reading = readings;
    const Texture *texture = coat->texture;
    for (int x = run.left; texture && x < run.right; x += LANES)
        plan_reading(reading++, texture, repeats, samples, x);
    reading = readings;
    Floats lit_facing = all(0);
    Channels lit = light_coat(coat, lit_facing);
    for (int x = run.left; x < run.right; x += LANES, reading++) {
        // A flat face has the same light all over.
        Floats facing = _mm256_loadu_ps(samples->facings + x);
        if (_mm256_movemask_ps((Floats)(facing != lit_facing))) {
            lit_facing = facing;
            lit = light_coat(coat, facing);
        }
        Channels color = lit;
        if (texture) {
            Channels texel = blend(blend_across(texture->texels, reading->upper, reading->across),
                                   blend_across(texture->texels, reading->lower, reading->across),
                                   (Integers)reading->down);
            color = (Channels){tint_channel(texel.red_and_blue, color.red_and_blue),
                               tint_channel(texel.green, color.green)};
        }
        store(colors + x, color.red_and_blue | _mm256_slli_epi16(color.green, 8));
    }
}

const TexturingKernels TEXTURING_KERNELS_AVX2 = {sample_face, paint_coat};

#endif
