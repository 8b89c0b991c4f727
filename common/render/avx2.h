// What the AVX2 kernels share. Only for x86-64.
#pragma once

#include <immintrin.h>

#include "common/render/kernels.h"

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

AVX2 static inline Floats is_before(Floats columns, int right)
{
    return _mm256_cmp_ps(columns, all((float)right), _CMP_LT_OQ);
}

// TAG_SHADOWED in each lane that is in the run, and whose tag lies from `first` up to `end`.
AVX2 static inline Integers shadow_on(Integers tags, Floats in_run, Tag first, Tag end)
{
    Integers receives = ~_mm256_cmpgt_epi32(_mm256_set1_epi32((int)first), tags) &
                        _mm256_cmpgt_epi32(_mm256_set1_epi32((int)end), tags);
    return receives & _mm256_castps_si256(in_run) & _mm256_set1_epi32(TAG_SHADOWED);
}

// draw_pixel for eight pixels, as far as it goes without knowing their faces.
typedef struct Contest {
    Floats wins;
    bool has_tie; // then `wins` means nothing
} Contest;

AVX2 static inline Contest contest_depths(Floats inverse_depth, Floats old, Floats is_covered)
{
    Floats may_win =
        _mm256_and_ps(_mm256_cmp_ps(inverse_depth, old * DEPTH_TIE_FACTOR, _CMP_GE_OQ), is_covered);
    Floats nearer = _mm256_cmp_ps(inverse_depth * DEPTH_TIE_FACTOR, old, _CMP_GT_OQ);
    return (Contest){may_win, !_mm256_testc_ps(nearer, may_win)};
}
