// PNG's Paeth filter, with AVX2, for png_avx2.c. Only for x86-64.
#pragma once

#ifdef __x86_64__

#include <immintrin.h>

#include "common/image/png_rows.h"

#define AVX2 __attribute__((target("avx2,bmi2")))
#define INLINE __attribute__((always_inline)) inline

#define BLOCK_SIZE PNG_BLOCK_SIZE
#define BLOCK_WORDS (BLOCK_SIZE / PNG_WORD_SIZE)
#define ROW_WORDS_MAX (PNG_ROW_SIZE_MAX / PNG_WORD_SIZE + BLOCK_WORDS)

typedef __m256i Block;

// Which of a block's four words to keep, in two forms.
typedef struct Choice {
    uint32_t halves[2 * BLOCK_WORDS];
    uint64_t places; // 16 bits each
    uint64_t count;
} Choice;

// Holds the latest filtered row, as words.
typedef struct PngFilter {
    Choice choices[1 << BLOCK_WORDS]; // by the set of words that are 0
    uint64_t words[ROW_WORDS_MAX];
    // The words that are not 0, and where they lie in the row.
    uint64_t kept[ROW_WORDS_MAX];
    uint16_t places[ROW_WORDS_MAX];
    size_t word_count, kept_count;
} PngFilter;

void png_filter_init(PngFilter *filter);
// Also adds the filtered row to the checksum.
AVX2 void png_filter_row(PngFilter *filter, PngRow row, Adler *adler);

AVX2 static INLINE Block load(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

AVX2 static INLINE void store(uint64_t *words, Block block)
{
    _mm256_storeu_si256((Block *)words, block);
}

#endif
