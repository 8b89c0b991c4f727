// Four lanes, for the kernels of simd.h. Only for WebAssembly.
#pragma once

#include <wasm_simd128.h>

#include "common/base/shuffle.h"
#include "common/render/kernels.h"

#define SIMD_TARGET
#define LANES 4

typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Words __attribute__((vector_size(16)));
typedef uint16_t Halves __attribute__((vector_size(16)));
typedef Words Mask; // all ones in each lane that is chosen

#include "common/render/simd.h"

static inline Floats all(float value)
{
    return (Floats)wasm_f32x4_splat(value);
}

static inline Words lane_numbers(void)
{
    return (Words){0, 1, 2, 3};
}

static inline Floats least(Floats a, Floats b)
{
    return (Floats)wasm_f32x4_pmin((v128_t)b, (v128_t)a);
}

static inline Floats most(Floats a, Floats b)
{
    return (Floats)wasm_f32x4_pmax((v128_t)b, (v128_t)a);
}

static inline Words least_word(Words a, Words b)
{
    return wasm_i32x4_min(a, b);
}

static inline Words most_word(Words a, Words b)
{
    return wasm_i32x4_max(a, b);
}

static inline Floats floor_of(Floats values)
{
    return (Floats)wasm_f32x4_floor((v128_t)values);
}

static inline Floats square_root(Floats values)
{
    return (Floats)wasm_f32x4_sqrt((v128_t)values);
}

static inline Floats least_of_pairs(Floats a, Floats b)
{
    return least(SHUFFLE(a, b, 0, 2, 4, 6), SHUFFLE(a, b, 1, 3, 5, 7));
}

static inline Words truncated(Floats values)
{
    return wasm_i32x4_trunc_sat_f32x4((v128_t)values);
}

static inline Halves share_of(Halves values, Halves shares)
{
    return (Halves)wasm_i16x8_q15mulr_sat((v128_t)values, (v128_t)shares);
}

static inline Words short_product(Words a, Words b)
{
    return wasm_i32x4_dot_i16x8(a, b);
}

static inline Halves clamp_to_bytes(Halves values)
{
    return (Halves)wasm_i16x8_min(wasm_i16x8_max((v128_t)values, wasm_i16x8_splat(0)),
                                  wasm_i16x8_splat(255));
}

static inline Halves low_byte_twice(Words words)
{
    return (Halves)wasm_i8x16_swizzle(
        words, wasm_i8x16_const(0, -1, 0, -1, 4, -1, 4, -1, 8, -1, 8, -1, 12, -1, 12, -1));
}

static inline Mask is_less(Floats a, Floats b)
{
    return a < b;
}

static inline Mask is_at_least(Floats a, Floats b)
{
    return a >= b;
}

static inline Mask is_same(Words a, Words b)
{
    return a == b;
}

static inline Mask is_within(Words values, int32_t first, int32_t end)
{
    return (values >= first) & (values < end);
}

static inline uint32_t bits_of(Mask mask)
{
    return wasm_i32x4_bitmask(mask);
}

static inline Mask mask_of(uint32_t bits)
{
    Words lanes = {1, 2, 4, 8};
    return (lanes & (int32_t)bits) == lanes;
}

static inline Words choose(Mask mask, Words chosen, Words otherwise)
{
    return wasm_v128_bitselect(chosen, otherwise, mask);
}

static inline void store_where(Mask mask, void *memory, Words values)
{
    store(memory, choose(mask, values, load(memory)));
}

static inline Words look_up_in_eight(const int32_t table[8], Words indices)
{
    // A swizzle gives 0 for a byte past the end of its vector.
    Words bytes = indices * 0x04040404 + 0x03020100;
    return wasm_i8x16_swizzle(load(table), bytes) |
           wasm_i8x16_swizzle(load(table + LANES), bytes ^ 0x10101010);
}

static inline Words look_up(const int32_t table[16], Words indices)
{
    return (Words){table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
}

static inline Words load_two_pairs(const uint32_t *words, const uint32_t *indices)
{
    return wasm_v128_load64_lane(words + indices[1], wasm_v128_load64_zero(words + indices[0]), 1);
}

static inline Pairs load_pairs(const uint32_t *words, const uint32_t indices[LANES])
{
    Words low = load_two_pairs(words, indices), high = load_two_pairs(words, indices + 2);
    return (Pairs){wasm_i32x4_shuffle(low, high, 0, 2, 4, 6),
                   wasm_i32x4_shuffle(low, high, 1, 3, 5, 7)};
}

static inline void store_interleaved(float *memory, Words even, Words odd)
{
    store(memory, SHUFFLE(even, odd, 0, 4, 1, 5));
    store(memory + LANES, SHUFFLE(even, odd, 2, 6, 3, 7));
}

static inline void store_one_byte(uint8_t *memory, Words words)
{
    Words halves = wasm_u16x8_narrow_i32x4(words, words);
    wasm_v128_store32_lane(memory, wasm_u8x16_narrow_i16x8(halves, halves), 0);
}

static inline void store_two_bytes(uint16_t *memory, Words words)
{
    wasm_v128_store64_lane(memory, wasm_u16x8_narrow_i32x4(words, words), 0);
}

static inline void store_three_bytes(uint8_t *memory, Words words)
{
    Words bytes = wasm_i8x16_swizzle(
        words, wasm_i8x16_const(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    wasm_v128_store64_lane(memory, bytes, 0);
    wasm_v128_store32_lane(memory + 8, bytes, 2);
}
