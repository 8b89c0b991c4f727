// A sparse bit set of frame numbers. A zeroed one is empty.
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "common/base/map.h"

#define FRAME_SET_WORD_BITS (sizeof(uintptr_t) * CHAR_BIT)

typedef struct FrameSet {
    Map words; // each value is a word of bits, and no address
} FrameSet;

static inline bool frame_set_has(const FrameSet *set, int32_t frame)
{
    uintptr_t word = (uintptr_t)map_get(&set->words, (uint32_t)frame / FRAME_SET_WORD_BITS);
    return word >> ((uint32_t)frame % FRAME_SET_WORD_BITS) & 1;
}

static inline void frame_set_add(FrameSet *set, int32_t frame)
{
    uint64_t key = (uint32_t)frame / FRAME_SET_WORD_BITS;
    uintptr_t bit = (uintptr_t)1 << ((uint32_t)frame % FRAME_SET_WORD_BITS);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    map_put(&set->words, key, (void *)((uintptr_t)map_get(&set->words, key) | bit));
}

static inline void frame_set_free(FrameSet *set)
{
    map_free(&set->words);
    *set = (FrameSet){0};
}
