// Reads PNG files, which may come from anywhere, through libpng and to their very end.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/image/image.h"

// The most that a file with an image of this size may take.
size_t png_file_max_bytes(int width, int height);

// Each fills its part of the image. They fail unless the file is whole, has the image's size, and
// is 8-bit RGB or RGBA (whose alpha is ignored), or else 16-bit grey. No gamma is applied. The
// message reads on from the file's name: "is 64x64, not 320x180".
bool png_decode_rgb(Span file, Image *image, Error *error);
bool png_decode_depth(Span file, Image *image, Error *error);

// Of a file that has been decoded.
bool png_has_alpha(Span file);
