// Sixteen lanes, for the kernels of simd.h. Only for x86-64.
#pragma once

#include <immintrin.h>

#include "common/base/cpu_features.h"
#include "common/base/shuffle.h"
#include "common/render/kernels.h"

#define SIMD_TARGET __attribute__((target(CPU_AVX512)))
#define LANES 16

typedef __m512 Floats;
typedef int32_t Words __attribute__((vector_size(64)));
typedef uint16_t Halves __attribute__((vector_size(64)));
typedef __mmask16 Mask;

#include "common/render/simd.h"

SIMD_TARGET static inline Floats all(float value)
{
    return _mm512_set1_ps(value);
}

SIMD_TARGET static inline Words lane_numbers(void)
{
    return (Words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

SIMD_TARGET static inline Floats least(Floats a, Floats b)
{
    return _mm512_min_ps(a, b);
}

SIMD_TARGET static inline Floats most(Floats a, Floats b)
{
    return _mm512_max_ps(a, b);
}

SIMD_TARGET static inline Words least_word(Words a, Words b)
{
    return (Words)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

SIMD_TARGET static inline Words most_word(Words a, Words b)
{
    return (Words)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

SIMD_TARGET static inline Floats floor_of(Floats values)
{
    return _mm512_floor_ps(values);
}

SIMD_TARGET static inline Floats square_root(Floats values)
{
    return _mm512_sqrt_ps(values);
}

SIMD_TARGET static inline Floats least_of_pairs(Floats a, Floats b)
{
    return least(_mm512_permutex2var_ps(a, (__m512i)(lane_numbers() * 2), b),
                 _mm512_permutex2var_ps(a, (__m512i)(lane_numbers() * 2 + 1), b));
}

SIMD_TARGET static inline Words truncated(Floats values)
{
    return (Words)_mm512_cvttps_epi32(values);
}

SIMD_TARGET static inline Halves share_of(Halves values, Halves shares)
{
    return (Halves)_mm512_mulhrs_epi16((__m512i)values, (__m512i)shares);
}

SIMD_TARGET static inline Words short_product(Words a, Words b)
{
    return (Words)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

SIMD_TARGET static inline Halves clamp_to_bytes(Halves values)
{
    return (Halves)_mm512_min_epi16(_mm512_max_epi16((__m512i)values, _mm512_setzero_si512()),
                                    _mm512_set1_epi16(255));
}

SIMD_TARGET static inline Halves low_byte_twice(Words words)
{
    __m128i order = _mm_setr_epi8(0, -1, 0, -1, 4, -1, 4, -1, 8, -1, 8, -1, 12, -1, 12, -1);
    return (Halves)_mm512_shuffle_epi8((__m512i)words, _mm512_broadcast_i32x4(order));
}

SIMD_TARGET static inline Mask is_less(Floats a, Floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

SIMD_TARGET static inline Mask is_at_least(Floats a, Floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ);
}

SIMD_TARGET static inline Mask is_same(Words a, Words b)
{
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

SIMD_TARGET static inline Mask is_within(Words values, int32_t first, int32_t end)
{
    return _mm512_cmplt_epu32_mask((__m512i)(values - first), _mm512_set1_epi32(end - first));
}

SIMD_TARGET static inline uint32_t bits_of(Mask mask)
{
    return mask;
}

SIMD_TARGET static inline Mask mask_of(uint32_t bits)
{
    return (Mask)bits;
}

SIMD_TARGET static inline Words choose(Mask mask, Words chosen, Words otherwise)
{
    return (Words)_mm512_mask_mov_epi32((__m512i)otherwise, mask, (__m512i)chosen);
}

SIMD_TARGET static inline void store_where(Mask mask, void *memory, Words values)
{
    _mm512_mask_storeu_epi32(memory, mask, (__m512i)values);
}

SIMD_TARGET static inline Words look_up_in_eight(const int32_t table[8], Words indices)
{
    __m512i entries = _mm512_broadcast_i32x8(_mm256_loadu_si256((const __m256i *)table));
    return (Words)_mm512_permutexvar_epi32((__m512i)indices, entries);
}

SIMD_TARGET static inline Words look_up(const int32_t table[16], Words indices)
{
    return (Words)_mm512_permutexvar_epi32((__m512i)indices, (__m512i)load(table));
}

// Plain loads beat the gather instruction on many processors.
SIMD_TARGET static inline __m256i load_four_pairs(const uint32_t *words, const uint32_t *indices)
{
    __m256i pairs[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        pairs[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(words + indices[i]));
    return _mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0x0c),
                              _mm256_blend_epi32(pairs[2], pairs[3], 0xc0), 0xf0);
}

SIMD_INLINE __m512i load_eight_pairs(const uint32_t *words, const uint32_t *indices)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(load_four_pairs(words, indices)),
                              load_four_pairs(words, indices + 4), 1);
}

SIMD_INLINE Pairs load_pairs(const uint32_t *words, const uint32_t indices[LANES])
{
    __m512i low = load_eight_pairs(words, indices), high = load_eight_pairs(words, indices + 8);
    return (Pairs){(Words)_mm512_permutex2var_epi32(low, (__m512i)(lane_numbers() * 2), high),
                   (Words)_mm512_permutex2var_epi32(low, (__m512i)(lane_numbers() * 2 + 1), high)};
}

SIMD_TARGET static inline void store_interleaved(float *memory, Words even, Words odd)
{
    store(memory, SHUFFLE(even, odd, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
    store(memory + LANES,
          SHUFFLE(even, odd, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
}

SIMD_TARGET static inline void store_one_byte(uint8_t *memory, Words words)
{
    _mm_storeu_si128((__m128i *)memory, _mm512_cvtepi32_epi8((__m512i)words));
}

SIMD_TARGET static inline void store_two_bytes(uint16_t *memory, Words words)
{
    _mm256_storeu_si256((__m256i *)memory, _mm512_cvtepi32_epi16((__m512i)words));
}

SIMD_TARGET static inline void store_three_bytes(uint8_t *memory, Words words)
{
    static const uint8_t ORDER[64] = {0,  1,  2,  4,  5,  6,  8,  9,  10, 12, 13, 14,
                                      16, 17, 18, 20, 21, 22, 24, 25, 26, 28, 29, 30,
                                      32, 33, 34, 36, 37, 38, 40, 41, 42, 44, 45, 46,
                                      48, 49, 50, 52, 53, 54, 56, 57, 58, 60, 61, 62};
    _mm512_mask_storeu_epi32(memory, 0x0fff,
                             _mm512_permutexvar_epi8((__m512i)load(ORDER), (__m512i)words));
}
