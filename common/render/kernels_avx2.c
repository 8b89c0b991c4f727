// The kernels for eight pixels at a time. Each mirrors its twin in kernels_portable.c, which says
// what it computes.
#include "common/render/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "common/base/memory.h"

#define AVX2 __attribute__((target("avx2")))
#define LANES 8

// The compiler's arithmetic operators work on these, lane by lane.
typedef __m256 Floats;
typedef __m256d Doubles;
typedef __m256i Integers; // only its bitwise operators are of use
typedef int32_t Words __attribute__((vector_size(sizeof(Integers))));

AVX2 static inline Floats all(float value)
{
    return _mm256_set1_ps(value);
}

AVX2 static inline Floats columns_from(int x)
{
    return all((float)x) + _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
}

AVX2 static inline Floats magnitude(Floats values)
{
    return _mm256_andnot_ps(all(-0.0f), values);
}

AVX2 static inline Integers load(const uint32_t *words)
{
    return _mm256_loadu_si256((const Integers *)words);
}

AVX2 static inline void store(uint32_t *words, Integers values)
{
    _mm256_storeu_si256((Integers *)words, values);
}

AVX2 static inline __m128i first_centres_past(Doubles position, int side)
{
    Doubles held = _mm256_max_pd(position + 0.5, _mm256_setzero_pd());
    return _mm256_cvttpd_epi32(_mm256_min_pd(held, _mm256_set1_pd(side + 0.5)));
}

AVX2 static inline void project_four(const Projection *to, const Vec3 *from, ScreenPoint *points)
{
    Doubles a = {from[0].x, from[1].x, from[2].x, from[3].x};
    Doubles b = {from[0].y, from[1].y, from[2].y, from[3].y};
    Doubles c = {from[0].z, from[1].z, from[2].z, from[3].z};
    const Basis *axes = &to->axes;
    Doubles depth = to->origin_cm.x + (axes->forward.x * a + axes->right.x * b + axes->up.x * c);
    Doubles right = to->origin_cm.y + (axes->forward.y * a + axes->right.y * b + axes->up.y * c);
    Doubles up = to->origin_cm.z + (axes->forward.z * a + axes->right.z * b + axes->up.z * c);
    Doubles inverse_depth = 1 / depth;
    Doubles x = to->pinhole.cx + to->pinhole.fx * right * inverse_depth;
    Doubles y = to->pinhole.cy - to->pinhole.fy * up * inverse_depth;
    y = (y + ROW_ROUNDER) - ROW_ROUNDER + ROW_NUDGE;
    Doubles cells = (Doubles)(_mm256_cvtepu32_epi64(first_centres_past(x, to->width)) |
                              _mm256_cvtepu32_epi64(first_centres_past(y, to->height)) << 32);

    // Each vector holds one half of two points.
    _Static_assert(sizeof *points == sizeof x, "a point is four words");
    double *words = (double *)points;
    _mm256_storeu2_m128d(words + 8, words + 0, _mm256_unpacklo_pd(x, y));
    _mm256_storeu2_m128d(words + 10, words + 2, _mm256_unpacklo_pd(depth, cells));
    _mm256_storeu2_m128d(words + 12, words + 4, _mm256_unpackhi_pd(x, y));
    _mm256_storeu2_m128d(words + 14, words + 6, _mm256_unpackhi_pd(depth, cells));
}

// The last four may overlap those before.
AVX2 static void project(const Projection *projection, const Vec3 *vertices, uint32_t count,
                         ScreenPoint *points)
{
    if (count < 4) {
        KERNELS_PORTABLE.project(projection, vertices, count, points);
        return;
    }
    Projection copy = *projection;
    for (uint32_t i = 0; i < count; i += 4)
        project_four(&copy, vertices + MIN(i, count - 4), points + MIN(i, count - 4));
}

AVX2 static inline Floats is_before(Floats columns, int right)
{
    return _mm256_cmp_ps(columns, all((float)right), _CMP_LT_OQ);
}

AVX2 static void draw_face(Row row, Run run, const DepthRamp *ramp, Tag tag, const Face *faces)
{
    Floats start = all(ramp->start), start_x = all(ramp->start_x), per_x = all(ramp->per_x);
    Floats limit = all(ramp->limit), columns = columns_from(run.left);
    Integers tags = _mm256_set1_epi32((int)tag);
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats inverse_depth = _mm256_min_ps(start + per_x * (columns - start_x), limit);
        Floats old = _mm256_loadu_ps(row.inverse_depths + x);
        Floats may_win =
            _mm256_and_ps(_mm256_cmp_ps(inverse_depth, old * DEPTH_TIE_FACTOR, _CMP_GE_OQ),
                          is_before(columns, run.right));
        Floats nearer = _mm256_cmp_ps(inverse_depth * DEPTH_TIE_FACTOR, old, _CMP_GT_OQ);
        // Ties are rare, and are left to the portable code.
        if (!_mm256_testc_ps(nearer, may_win)) {
            KERNELS_PORTABLE.draw_face(row, (Run){x, run.right}, ramp, tag, faces);
            return;
        }
        _mm256_storeu_ps(row.inverse_depths + x, _mm256_blendv_ps(old, inverse_depth, may_win));
        store(row.tags + x,
              _mm256_blendv_epi8(load(row.tags + x), tags, _mm256_castps_si256(may_win)));
    }
}

AVX2 static bool has_farther(const float *inverse_depths, size_t row_stride, Patch patch,
                             float inverse_depth)
{
    for (int x = patch.columns.left; x < patch.columns.right; x += LANES) {
        Floats farthest = all(inverse_depth);
        for (int y = patch.top; y < patch.bottom; y++)
            farthest =
                _mm256_min_ps(farthest, _mm256_loadu_ps(inverse_depths + y * row_stride + x));
        if (!_mm256_testz_ps(_mm256_cmp_ps(farthest, all(inverse_depth), _CMP_LT_OQ),
                             is_before(columns_from(x), patch.columns.right)))
            return true;
    }
    return false;
}

// TAG_SHADOWED in each lane that is in the run, and whose tag lies from `first` up to `end`.
AVX2 static inline Integers shadow_on(Integers tags, Floats in_run, Tag first, Tag end)
{
    Integers receives = ~_mm256_cmpgt_epi32(_mm256_set1_epi32((int)first), tags) &
                        _mm256_cmpgt_epi32(_mm256_set1_epi32((int)end), tags);
    return receives & _mm256_castps_si256(in_run) & _mm256_set1_epi32(TAG_SHADOWED);
}

AVX2 static bool has_sunlit(const Tag *tags, size_t row_stride, Patch patch, Tag first, Tag end)
{
    Run run = patch.columns;
    for (int y = patch.bottom - 1; y >= patch.top; y--) {
        Floats columns = columns_from(run.left);
        for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
            Integers old = load(tags + y * row_stride + x);
            if (!_mm256_testc_si256(old, shadow_on(old, is_before(columns, run.right), first, end)))
                return true;
        }
    }
    return false;
}

AVX2 static void draw_shadow(Tag *tags, Run run, Tag first, Tag end)
{
    Floats columns = columns_from(run.left);
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Integers old = load(tags + x);
        store(tags + x, old | shadow_on(old, is_before(columns, run.right), first, end));
    }
}

AVX2 static int find_runs(const Tag *tags, int width, int *ends)
{
    int count = 0;
    for (int x = 1; x < width; x += LANES) {
        int same =
            _mm256_movemask_ps((Floats)_mm256_cmpeq_epi32(load(tags + x), load(tags + x - 1)));
        for (int changes = same ^ 0xff; changes; changes &= changes - 1) {
            ends[count] = x + __builtin_ctz((unsigned)changes);
            count += ends[count] < width;
        }
    }
    ends[count] = width;
    return count + 1;
}

AVX2 static void paint_plain(PackedColor *colors, Run run, PackedColor color)
{
    for (int x = run.left; x < run.right; x += LANES)
        store(colors + x, _mm256_set1_epi32((int)color));
}

// Each channel is worked on in 16 bits, where from * 256 + (to - from) * weight wraps to the right
// answer.
AVX2 static inline Integers mix(PackedColor from, PackedColor to, Floats weight)
{
    Integers weights = _mm256_cvttps_epi32(weight);
    weights |= _mm256_slli_epi32(weights, 16);
    Integers low_bytes = _mm256_set1_epi16(0xff);
    Integers froms = _mm256_set1_epi32((int)from), tos = _mm256_set1_epi32((int)to);
    Integers red_and_blue_change = _mm256_sub_epi16(tos & low_bytes, froms & low_bytes);
    Integers green_change =
        _mm256_sub_epi16(_mm256_srli_epi16(tos, 8), _mm256_srli_epi16(froms, 8));
    Integers red_and_blue = _mm256_add_epi16(_mm256_slli_epi16(froms, 8),
                                             _mm256_mullo_epi16(red_and_blue_change, weights));
    Integers green =
        _mm256_add_epi16(froms & ~low_bytes, _mm256_mullo_epi16(green_change, weights));
    return _mm256_srli_epi16(red_and_blue, 8) | (green & ~low_bytes);
}

typedef struct Stripes {
    Floats footprint, sum;
} Stripes;

AVX2 static inline Stripes sample_stripes(const Mapping *checker, const Gradient *axis, Floats x,
                                          float y, Floats depth_cm)
{
    Floats from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    Floats across = magnitude(axis->per_x - from_eye * checker->inverse_depth_per_x);
    Floats down = magnitude(axis->per_y - from_eye * checker->inverse_depth_per_y);
    Floats footprint = (across + down) * depth_cm + FOOTPRINT_MIN;
    footprint = _mm256_min_ps(footprint, all(FOOTPRINT_MAX));

    Floats periods = (axis->at_eye + from_eye) * 0.5f;
    Floats sum = magnitude(periods - _mm256_floor_ps(periods) - 0.5f) * 4 - 1;
    sum = _mm256_min_ps(sum, footprint);
    return (Stripes){footprint, _mm256_max_ps(sum, -footprint)};
}

AVX2 static void paint_checker(PackedColor *colors, Run run, PackedColor color,
                               const Mapping *checker, const float *inverse_depths, int y)
{
    // A copy cannot be changed by the stores, so it is read once and not in every round.
    Mapping pattern = *checker;
    Floats columns = columns_from(run.left);
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats depth_cm = 1 / _mm256_loadu_ps(inverse_depths + x);
        Stripes u = sample_stripes(&pattern, &pattern.u, columns, (float)y, depth_cm);
        Stripes v = sample_stripes(&pattern, &pattern.v, columns, (float)y, depth_cm);
        Floats average = u.sum * v.sum / (u.footprint * v.footprint);
        Floats contrast = (FOOTPRINT_MAX - _mm256_max_ps(u.footprint, v.footprint)) *
                          (FADE_PER_FOOTPRINT * CHECKER_CONTRAST);
        Floats weight =
            CHECKER_MEAN_WEIGHT + average * _mm256_min_ps(contrast, all(CHECKER_CONTRAST));
        store(colors + x, mix(0, color, weight));
    }
}

AVX2 static void paint_sky(PackedColor *colors, Run run, const SkyRow *row)
{
    SkyRow sky = *row;
    Floats columns = columns_from(run.left);
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats aside = columns - sky.centre_x;
        Floats length = _mm256_sqrt_ps(aside * aside + sky.centre_length_squared);
        Floats weight = sky.rise * sky.gain / (sky.rise + sky.softness * length);
        store(colors + x, mix(sky.horizon_color, sky.far_color, weight));
    }
}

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
    __m128i low = _mm_unpacklo_epi64(_mm_loadu_si64(texels + indices[0]),
                                     _mm_loadu_si64(texels + indices[1]));
    __m128i high = _mm_unpacklo_epi64(_mm_loadu_si64(texels + indices[4]),
                                      _mm_loadu_si64(texels + indices[5]));
    return _mm256_castsi256_ps(_mm256_set_m128i(high, low));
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
    Words upper = starts_of(texture, levels) + (down >> TEXEL_STEP_BITS) * (width + 1) +
                  (across >> TEXEL_STEP_BITS);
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
    for (int x = run.left; x < run.right; x += LANES, reading++) {
        Channels color = light_coat(coat, _mm256_loadu_ps(samples->facings + x));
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

AVX2 static inline __m128i encode_depths(Floats inverse_depth)
{
    Floats units = _mm256_min_ps(DEPTH_UNITS_PER_CM / inverse_depth + 0.5f, all(DEPTH_UNITS_MAX));
    Floats is_surface = _mm256_cmp_ps(inverse_depth, all(0), _CMP_NEQ_OQ);
    Integers wide = _mm256_cvttps_epi32(_mm256_and_ps(units, is_surface));
    return _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
}

// Drops every fourth byte, leaving 24 at the start.
AVX2 static inline Integers pack_rgb(Integers colors)
{
    __m128i order = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    Integers halves = _mm256_shuffle_epi8(colors, _mm256_broadcastsi128_si256(order));
    return _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 7, 7));
}

AVX2 static void store_row(const PackedColor *colors, const float *inverse_depths, int width,
                           uint8_t *rgb, uint16_t *depth)
{
    int x = 0;
    for (; x + LANES <= width; x += LANES, rgb += 3 * LANES) {
        Integers bytes = pack_rgb(load(colors + x));
        _mm_storeu_si128((__m128i *)rgb, _mm256_castsi256_si128(bytes));
        _mm_storeu_si64(rgb + 16, _mm256_extracti128_si256(bytes, 1));
        _mm_storeu_si128((__m128i *)(depth + x),
                         encode_depths(_mm256_loadu_ps(inverse_depths + x)));
    }
    KERNELS_PORTABLE.store_row(colors + x, inverse_depths + x, width - x, rgb, depth + x);
}

const Kernels KERNELS_AVX2 = {
    project,     draw_face,     has_farther, has_sunlit,  draw_shadow, find_runs,
    paint_plain, paint_checker, paint_sky,   sample_face, paint_coat,  store_row,
};

#endif
