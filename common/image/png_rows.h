// Compresses an image a row at a time: the Paeth filter, and then a code of png_huffman.h. It
// searches for nothing, and finishes each row while that is in the cache.
#pragma once

#include "common/base/array.h"
#include "common/image/image.h"
#include "common/image/png_huffman.h"
#include "common/image/png_pixels.h"

#define PNG_BLOCK_SIZE 32
#define PNG_ROW_SIZE_MAX (IMAGE_SIDE_MAX * 3)

typedef struct PngRow {
    const uint8_t *bytes, *above;
    size_t size;
    bool is_grey; // then the filter also swaps each pair of bytes, since PNG is big-endian
} PngRow;

// The two sums of zlib's checksum.
typedef struct Adler {
    uint64_t bytes, sums;
} Adler;

// The part that differs between processors. It starts a larger struct, and free() frees that.
typedef struct RowCoder RowCoder;
struct RowCoder {
    PngHuffman code;
    // Filters a row of whole blocks, adds it to the checksum, and writes its codes.
    void (*put_blocks)(RowCoder *coder, PngRow row, Adler *adler, BitWriter *writer);
};

// Only for a processor that has them.
RowCoder *png_avx2_create(PngDetail detail);
RowCoder *png_avx512_create(PngDetail detail);

// The coder whose code is shortest for a sample of the image.
RowCoder *png_rows_choose(RowCoder *const coders[PNG_DETAIL_COUNT], const PngPixels *pixels);

// Appends a zlib stream. Returns false, and appends nothing, if the rows take more than `size_max`.
bool png_rows_compress(RowCoder *coder, const PngPixels *pixels, size_t size_max, Bytes *file);
