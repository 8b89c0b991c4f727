// Fixed Huffman codes for drawn images, and the writing of deflate's bits (RFC 1951).
// After the Paeth filter, most of an image is 0 or near 0. So a code has only single bytes and runs
// of zeros, and nothing is searched for.
#pragma once

#include <stdint.h>
#include <string.h>

// Runs of zeros are counted in words of this many bytes.
#define PNG_WORD_SIZE 8
#define PNG_RUN_WORDS_MAX 32

// A byte from -16 to 15 is near, and its code has at most 8 bits. Any other is far: its code is
// four ones, and then the byte from its highest bit down.
#define PNG_NEAR_COUNT 16
#define PNG_FAR_LENGTH 12

#define BITS_LENGTH_MAX 56
// A writer spills up to this many bytes past the end of what it has written.
#define BIT_WRITER_PADDING 64

// The lowest bit is written first.
typedef struct Bits {
    uint64_t value, length;
} Bits;

typedef struct BitWriter {
    uint8_t *next;
    Bits pending; // fewer than 8
} BitWriter;

// The kind of image that a code is fitted to.
typedef enum PngDetail {
    PNG_DETAIL_FLAT,     // plain colours, as in `range`
    PNG_DETAIL_SMOOTH,   // soft light and faint textures, as in `house`
    PNG_DETAIL_TEXTURED, // as in `maze`
    PNG_DETAIL_COUNT,
} PngDetail;

typedef struct PngHuffman {
    Bits bytes[256];
    Bits zero_runs[PNG_RUN_WORDS_MAX + 1]; // by their number of words
    Bits end;
    // The start of a zlib stream whose only block has this code.
    uint8_t header[96];
    size_t header_size;
    Bits header_rest;
} PngHuffman;

void png_huffman_init(PngHuffman *code, PngDetail detail);

static inline Bits bits_join(Bits first, Bits second)
{
    return (Bits){first.value | second.value << first.length, first.length + second.length};
}

// At most BITS_LENGTH_MAX at a time.
static inline void bits_put(BitWriter *writer, Bits bits)
{
    Bits all = bits_join(writer->pending, bits);
    memcpy(writer->next, &all.value, sizeof all.value);
    writer->next += all.length / 8;
    writer->pending = (Bits){all.value >> (all.length & ~7u), all.length % 8};
}

static inline void png_huffman_put_zeros(const PngHuffman *code, BitWriter *writer, size_t words)
{
    for (; words > PNG_RUN_WORDS_MAX; words -= PNG_RUN_WORDS_MAX)
        bits_put(writer, code->zero_runs[PNG_RUN_WORDS_MAX]);
    bits_put(writer, code->zero_runs[words]);
}
