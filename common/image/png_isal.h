// The image data of a PNG file, made with ISA-L: a filter, then its fastest deflate.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/image/png_pixels.h"

typedef struct IsalCompressor IsalCompressor;

#ifdef HAVE_ISAL

IsalCompressor *png_isal_create(void);
void png_isal_destroy(IsalCompressor *compressor);

// Appends the contents of the IDAT chunk.
bool png_isal_compress(IsalCompressor *compressor, const PngPixels *pixels, Bytes *file,
                       Error *error);

// zlib's CRC-32, sooner.
uint32_t png_isal_crc(Span bytes);

#endif
