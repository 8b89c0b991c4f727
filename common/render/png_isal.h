// The image data of a PNG file, made with ISA-L: a filter, then its fastest deflate.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

// The pixels of one PNG file, with no padding between rows.
typedef struct PngPixels {
    int width, height;
    bool is_grey; // 16-bit little-endian grey, and not 8-bit RGB
    const uint8_t *bytes;
} PngPixels;

static inline size_t png_row_size(const PngPixels *pixels)
{
    return (size_t)pixels->width * (pixels->is_grey ? 2 : 3);
}

typedef struct IsalCompressor IsalCompressor;

#ifdef HAVE_ISAL

IsalCompressor *png_isal_create(void);
void png_isal_destroy(IsalCompressor *compressor);

// Gives the contents of the IDAT chunk, which last until the next call.
bool png_isal_compress(IsalCompressor *compressor, const PngPixels *pixels, Span *chunk,
                       Error *error);

#endif
