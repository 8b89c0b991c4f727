// The image data of a PNG file, made a row at a time while the row is in the nearest cache: the
// Paeth filter, then the code of png_code.h. Only for x86-64.
#pragma once

#include "common/base/array.h"
#include "common/render/png_pixels.h"

typedef struct Avx2Compressor Avx2Compressor;

bool png_avx2_is_supported(void);
Avx2Compressor *png_avx2_create(void); // the caller frees it

// Appends the contents of the IDAT chunk. Returns false, and appends nothing, if a general
// compressor would do much better on this image.
bool png_avx2_compress(Avx2Compressor *compressor, const PngPixels *pixels, Bytes *file);
