// The kernels for eight pixels at a time. Each mirrors its twin in kernels_portable.c, which says
// what it computes.
#include "common/render/kernels.h"

#ifdef __x86_64__

#include "common/render/avx2.h"

AVX2 static void draw_face(Row row, Run run, const DepthRamp *ramp, Tag tag, const Face *faces)
{
    Floats start = all(ramp->start), start_x = all(ramp->start_x), per_x = all(ramp->per_x);
    Floats limit = all(ramp->limit), columns = columns_from(run.left);
    Integers tags = _mm256_set1_epi32((int)tag);
    for (int x = run.left; x < run.right; x += LANES, columns += LANES) {
        Floats inverse_depth = _mm256_min_ps(start + per_x * (columns - start_x), limit);
        Floats old = _mm256_loadu_ps(row.inverse_depths + x);
        Contest contest = contest_depths(inverse_depth, old, is_before(columns, run.right));
        if (contest.has_tie) { // rare
            KERNELS_PORTABLE.draw_face(row, (Run){x, run.right}, ramp, tag, faces);
            return;
        }
        _mm256_storeu_ps(row.inverse_depths + x,
                         _mm256_blendv_ps(old, inverse_depth, contest.wins));
        store(row.tags + x,
              _mm256_blendv_epi8(load(row.tags + x), tags, _mm256_castps_si256(contest.wins)));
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

// A bit for each of 32 pixels whose right-hand neighbour has another tag.
AVX2 static inline uint64_t find_changes(const Tag *tags)
{
    uint32_t same = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 32; i += LANES)
        same |= (uint32_t)_mm256_movemask_ps(
                    (Floats)_mm256_cmpeq_epi32(load(tags + i), load(tags + i + 1)))
                << i;
    return ~same;
}

// Takes many pixels at a time, because the end of each inner loop is mispredicted.
AVX2 static int find_runs(const Tag *tags, int width, int *ends)
{
    int count = 0;
    for (int x = 0; x < width; x += 64) {
        uint64_t changes = find_changes(tags + x);
        if (x + 32 < width)
            changes |= find_changes(tags + x + 32) << 32;
        for (; changes; changes &= changes - 1) {
            ends[count] = x + 1 + __builtin_ctzll(changes);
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

const Kernels KERNELS_AVX2 = {draw_face,   has_farther,   has_sunlit, draw_shadow, find_runs,
                              paint_plain, paint_checker, paint_sky,  store_row};

#endif
