// What kernels_simd.h and texturing_simd.h ask of a processor. They are written once, for any
// number of lanes. simd_avx2.h, simd_avx512.h and simd_wasm128.h each name the types, include this,
// and define what it declares.
//
// The compiler's operators work lane by lane on Floats, on Words of 32 bits and on Halves of 16.
// A Mask chooses lanes, and has the bitwise operators.
#pragma once

#include <string.h>

typedef struct Pairs {
    Words first, second;
} Pairs;

WIDE static inline Floats all(float value);
WIDE static inline Words lane_numbers(void);

// As MIN and MAX do, these give `b` if either is NaN.
WIDE static inline Floats least(Floats a, Floats b);
WIDE static inline Floats most(Floats a, Floats b);
WIDE static inline Words least_word(Words a, Words b);
WIDE static inline Words most_word(Words a, Words b);
WIDE static inline Floats floor_of(Floats values);
// A lane past the end of a run may hold anything, and then gives anything.
WIDE static inline Words truncated(Floats values);

// Signed values times shares in 2^15, rounded.
WIDE static inline Halves share_of(Halves values, Halves shares);
// For factors below 2^15, which take half as long to multiply.
WIDE static inline Words short_product(Words a, Words b);
// Each word's lowest byte, in both of its halves.
WIDE static inline Halves low_byte_twice(Words words);

WIDE static inline Mask is_less(Floats a, Floats b);
WIDE static inline Mask is_at_least(Floats a, Floats b);
WIDE static inline Mask is_same(Words a, Words b);
// From `first` up to `end`. None of the three is negative.
WIDE static inline Mask is_within(Words values, int32_t first, int32_t end);
WIDE static inline uint32_t bits_of(Mask mask);
WIDE static inline Words choose(Mask mask, Words chosen, Words otherwise);

WIDE static inline void store_where(Mask mask, void *memory, Words values);
WIDE static inline Words look_up(const int32_t table[16], Words indices);
// The word at each index, and the one after it.
WIDE static inline Pairs load_pairs(const uint32_t *words, const uint32_t indices[LANES]);
// The lowest bytes of each word, with no gaps.
WIDE static inline void store_two_bytes(uint16_t *memory, Words words);
WIDE static inline void store_three_bytes(uint8_t *memory, Words words);

// The rest is the same everywhere.

#define EVERY_LANE ((1u << LANES) - 1)

WIDE static inline Words load(const void *memory)
{
    Words words;
    memcpy(&words, memory, sizeof words);
    return words;
}

WIDE static inline void store(void *memory, Words words)
{
    memcpy(memory, &words, sizeof words);
}

WIDE static inline Floats load_floats(const float *memory)
{
    return (Floats)load(memory);
}

WIDE static inline Words all_words(uint32_t value)
{
    return (Words){0} + (int32_t)value;
}

WIDE static inline Floats floats_of(Words words)
{
    return __builtin_convertvector(words, Floats);
}

WIDE static inline Floats magnitude(Floats values)
{
    return (Floats)((Words)values & INT32_MAX);
}

WIDE static inline Floats columns_from(int x)
{
    return floats_of(lane_numbers() + x);
}

WIDE static inline Mask is_in_run(int x, Run run)
{
    return is_within(lane_numbers() + x, run.left, run.right);
}

// draw_pixel for every lane, as far as it goes without knowing their faces.
typedef struct DepthTest {
    Mask wins;
    bool has_tie; // then `wins` means nothing
} DepthTest;

WIDE static inline DepthTest contest_depths(Floats inverse_depth, Floats old, Mask is_covered)
{
    Mask may_win = is_at_least(inverse_depth, old * DEPTH_TIE_FACTOR) & is_covered;
    Mask is_nearer = is_less(old, inverse_depth * DEPTH_TIE_FACTOR);
    return (DepthTest){may_win, bits_of(may_win & ~is_nearer) != 0};
}
