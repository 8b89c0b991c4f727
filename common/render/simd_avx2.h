// Eight lanes, for the kernels of simd.h. Only for x86-64.
#pragma once

#include <immintrin.h>

#include "common/base/shuffle.h"
#include "common/render/kernels.h"

#define SIMD_TARGET __attribute__((target("avx2")))
#define LANES 8

typedef __m256 Floats;
typedef int32_t Words __attribute__((vector_size(32)));
typedef uint16_t Halves __attribute__((vector_size(32)));
typedef Words Mask; // all ones in each lane that is chosen

#include "common/render/simd.h"

SIMD_TARGET static inline Floats all(float value)
{
    return _mm256_set1_ps(value);
}

SIMD_TARGET static inline Words lane_numbers(void)
{
    return (Words){0, 1, 2, 3, 4, 5, 6, 7};
}

SIMD_TARGET static inline Floats least(Floats a, Floats b)
{
    return _mm256_min_ps(a, b);
}

SIMD_TARGET static inline Floats most(Floats a, Floats b)
{
    return _mm256_max_ps(a, b);
}

SIMD_TARGET static inline Words least_word(Words a, Words b)
{
    return (Words)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

SIMD_TARGET static inline Words most_word(Words a, Words b)
{
    return (Words)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

SIMD_TARGET static inline Floats floor_of(Floats values)
{
    return _mm256_floor_ps(values);
}

SIMD_TARGET static inline Floats square_root(Floats values)
{
    return _mm256_sqrt_ps(values);
}

SIMD_TARGET static inline Floats least_of_pairs(Floats a, Floats b)
{
    Floats mixed = least(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)),
                         _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1)));
    return (Floats)_mm256_permute4x64_pd((__m256d)mixed, _MM_SHUFFLE(3, 1, 2, 0));
}

SIMD_TARGET static inline Words truncated(Floats values)
{
    return (Words)_mm256_cvttps_epi32(values);
}

SIMD_TARGET static inline Halves share_of(Halves values, Halves shares)
{
    return (Halves)_mm256_mulhrs_epi16((__m256i)values, (__m256i)shares);
}

SIMD_TARGET static inline Words short_product(Words a, Words b)
{
    return (Words)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

SIMD_TARGET static inline Halves clamp_to_bytes(Halves values)
{
    return (Halves)_mm256_min_epi16(_mm256_max_epi16((__m256i)values, _mm256_setzero_si256()),
                                    _mm256_set1_epi16(255));
}

SIMD_TARGET static inline Halves low_byte_twice(Words words)
{
    __m128i order = _mm_setr_epi8(0, -1, 0, -1, 4, -1, 4, -1, 8, -1, 8, -1, 12, -1, 12, -1);
    return (Halves)_mm256_shuffle_epi8((__m256i)words, _mm256_broadcastsi128_si256(order));
}

SIMD_TARGET static inline Mask is_less(Floats a, Floats b)
{
    return a < b;
}

SIMD_TARGET static inline Mask is_at_least(Floats a, Floats b)
{
    return a >= b;
}

SIMD_TARGET static inline Mask is_same(Words a, Words b)
{
    return a == b;
}

// Moving the range to the lowest numbers leaves one comparison.
SIMD_TARGET static inline Mask is_within(Words values, int32_t first, int32_t end)
{
    __m256i moved = _mm256_sub_epi32((__m256i)values, _mm256_set1_epi32(first ^ INT32_MIN));
    return (Words)moved < ((end - first) ^ INT32_MIN);
}

SIMD_TARGET static inline uint32_t bits_of(Mask mask)
{
    return (uint32_t)_mm256_movemask_ps((Floats)mask);
}

SIMD_TARGET static inline Mask mask_of(uint32_t bits)
{
    Words lanes = {1, 2, 4, 8, 16, 32, 64, 128};
    return (lanes & (int32_t)bits) == lanes;
}

SIMD_TARGET static inline Words choose(Mask mask, Words chosen, Words otherwise)
{
    return (Words)_mm256_blendv_ps((Floats)otherwise, (Floats)chosen, (Floats)mask);
}

SIMD_TARGET static inline void store_where(Mask mask, void *memory, Words values)
{
    store(memory, choose(mask, values, load(memory)));
}

SIMD_TARGET static inline Words look_up_in_eight(const int32_t table[8], Words indices)
{
    return (Words)_mm256_permutevar8x32_epi32((__m256i)load(table), (__m256i)indices);
}

SIMD_TARGET static inline Words look_up(const int32_t table[16], Words indices)
{
    return choose(
        indices < LANES, (Words)_mm256_permutevar8x32_epi32((__m256i)load(table), (__m256i)indices),
        (Words)_mm256_permutevar8x32_epi32((__m256i)load(table + LANES), (__m256i)indices));
}

// Plain loads beat the gather instruction on many processors.
SIMD_TARGET static inline Floats load_four_pairs(const uint32_t *words, const uint32_t *indices)
{
    __m128 low = _mm_loadh_pi((__m128)_mm_loadu_si64(words + indices[0]),
                              (const __m64 *)(words + indices[1]));
    __m128 high = _mm_loadh_pi((__m128)_mm_loadu_si64(words + indices[4]),
                               (const __m64 *)(words + indices[5]));
    return _mm256_set_m128(high, low);
}

SIMD_INLINE Pairs load_pairs(const uint32_t *words, const uint32_t indices[LANES])
{
    Floats some = load_four_pairs(words, indices), others = load_four_pairs(words, indices + 2);
    return (Pairs){(Words)_mm256_shuffle_ps(some, others, _MM_SHUFFLE(2, 0, 2, 0)),
                   (Words)_mm256_shuffle_ps(some, others, _MM_SHUFFLE(3, 1, 3, 1))};
}

SIMD_TARGET static inline void store_interleaved(float *memory, Words even, Words odd)
{
    store(memory, SHUFFLE(even, odd, 0, 8, 1, 9, 2, 10, 3, 11));
    store(memory + LANES, SHUFFLE(even, odd, 4, 12, 5, 13, 6, 14, 7, 15));
}

SIMD_TARGET static inline void store_one_byte(uint8_t *memory, Words words)
{
    __m128i halves = _mm_packus_epi32(_mm256_castsi256_si128((__m256i)words),
                                      _mm256_extracti128_si256((__m256i)words, 1));
    _mm_storeu_si64(memory, _mm_packus_epi16(halves, halves));
}

SIMD_TARGET static inline void store_two_bytes(uint16_t *memory, Words words)
{
    _mm_storeu_si128((__m128i *)memory,
                     _mm_packus_epi32(_mm256_castsi256_si128((__m256i)words),
                                      _mm256_extracti128_si256((__m256i)words, 1)));
}

SIMD_TARGET static inline void store_three_bytes(uint8_t *memory, Words words)
{
    __m128i order = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    __m256i halves = _mm256_shuffle_epi8((__m256i)words, _mm256_broadcastsi128_si256(order));
    __m256i bytes = _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 7, 7));
    _mm_storeu_si128((__m128i *)memory, _mm256_castsi256_si128(bytes));
    _mm_storeu_si64(memory + 16, _mm256_extracti128_si256(bytes, 1));
}
