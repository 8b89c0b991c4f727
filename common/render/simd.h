// The SIMD operations that kernels_simd.h needs, so that it is written once, for any
// number of lanes. simd_avx2.h, simd_avx512.h and simd_wasm128.h each name the types, include this,
// and define what it declares.
//
// The compiler's operators work lane by lane on Floats, on Words of 32 bits and on Halves of 16.
// A Mask chooses lanes, and has the bitwise operators.
#pragma once

#include <string.h>

// For a function that is too long for the compiler to inline by itself. A call spills every vector.
#define SIMD_INLINE SIMD_TARGET __attribute__((always_inline)) static inline

typedef uint32_t UnsignedWords __attribute__((vector_size(sizeof(Words))));

typedef struct Pairs {
    Words first, second;
} Pairs;

SIMD_TARGET static inline Floats all(float value);
SIMD_TARGET static inline Words lane_numbers(void);

// As MIN and MAX do, these give `b` if either is NaN.
SIMD_TARGET static inline Floats least(Floats a, Floats b);
SIMD_TARGET static inline Floats most(Floats a, Floats b);
SIMD_TARGET static inline Words least_word(Words a, Words b);
SIMD_TARGET static inline Words most_word(Words a, Words b);
SIMD_TARGET static inline Floats floor_of(Floats values);
SIMD_TARGET static inline Floats square_root(Floats values);
// The lesser of each two neighbouring lanes: those of `a`, and then those of `b`. None is NaN.
SIMD_TARGET static inline Floats least_of_pairs(Floats a, Floats b);
// A lane past the end of a run may hold anything, and then gives anything.
SIMD_TARGET static inline Words truncated(Floats values);

// Signed values times shares in 2^15, rounded.
SIMD_TARGET static inline Halves share_of(Halves values, Halves shares);
// The sum of the products of their signed halves. For factors below 2^15 that is their product, in
// half the time.
SIMD_TARGET static inline Words short_product(Words a, Words b);
// Signed values, held from 0 to 255.
SIMD_TARGET static inline Halves clamp_to_bytes(Halves values);
// Each word's lowest byte, in both of its halves.
SIMD_TARGET static inline Halves low_byte_twice(Words words);

SIMD_TARGET static inline Mask is_less(Floats a, Floats b);
SIMD_TARGET static inline Mask is_at_least(Floats a, Floats b);
SIMD_TARGET static inline Mask is_same(Words a, Words b);
// From `first` up to `end`. Neither of those two is negative.
SIMD_TARGET static inline Mask is_within(Words values, int32_t first, int32_t end);
SIMD_TARGET static inline uint32_t bits_of(Mask mask);
// Bits past the last lane are ignored.
SIMD_TARGET static inline Mask mask_of(uint32_t bits);
SIMD_TARGET static inline Words choose(Mask mask, Words chosen, Words otherwise);

SIMD_TARGET static inline void store_where(Mask mask, void *memory, Words values);
SIMD_TARGET static inline Words look_up(const int32_t table[16], Words indices);
SIMD_TARGET static inline Words look_up_in_eight(const int32_t table[8], Words indices);
// The word at each index, and the one after it.
SIMD_INLINE Pairs load_pairs(const uint32_t *words, const uint32_t indices[LANES]);
// Two vectors, with a word from each in turn.
SIMD_TARGET static inline void store_interleaved(float *memory, Words even, Words odd);
// The lowest bytes of each word, with no gaps.
SIMD_TARGET static inline void store_one_byte(uint8_t *memory, Words words);
SIMD_TARGET static inline void store_two_bytes(uint16_t *memory, Words words);
SIMD_TARGET static inline void store_three_bytes(uint8_t *memory, Words words);

// The rest is the same everywhere.

#define EVERY_LANE ((1u << LANES) - 1)

SIMD_TARGET static inline Words load(const void *memory)
{
    Words words;
    memcpy(&words, memory, sizeof words);
    return words;
}

SIMD_TARGET static inline void store(void *memory, Words words)
{
    memcpy(memory, &words, sizeof words);
}

SIMD_TARGET static inline Floats load_floats(const float *memory)
{
    return (Floats)load(memory);
}

SIMD_TARGET static inline Words all_words(uint32_t value)
{
    return (Words){0} + (int32_t)value;
}

SIMD_TARGET static inline Floats floats_of(Words words)
{
    return __builtin_convertvector(words, Floats);
}

SIMD_TARGET static inline Floats magnitude(Floats values)
{
    return (Floats)((Words)values & INT32_MAX);
}

// The low halves of both, side by side.
SIMD_TARGET static inline Words low_halves(Words low, Words high)
{
    return (low & 0xffff) | (Words)((UnsignedWords)high << 16);
}

SIMD_TARGET static inline Floats columns_from(int x)
{
    return floats_of(lane_numbers() + x);
}

SIMD_TARGET static inline Mask is_in_run(int x, Run run)
{
    return is_within(lane_numbers() + x, run.left, run.right);
}

// draw_pixel for every lane, as far as it goes without knowing their faces.
typedef struct DepthTest {
    Mask wins;
    bool has_tie; // then `wins` means nothing
} DepthTest;

SIMD_TARGET static inline DepthTest depth_test(Floats inverse_depth, Floats old, Mask is_covered)
{
    Mask may_win = is_at_least(inverse_depth, old * DEPTH_TIE_FACTOR) & is_covered;
    Mask is_nearer = is_less(old, inverse_depth * DEPTH_TIE_FACTOR);
    return (DepthTest){may_win, bits_of(may_win & ~is_nearer) != 0};
}
