// Turns images into PNG files in memory. The bytes depend only on the image and the path.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/image/image.h"

typedef enum PngPath {
    PNG_PATH_LIBPNG, // the reference
    PNG_PATH_ISAL,   // compresses with ISA-L
    PNG_PATH_AVX2,   // has codes made for drawn images, and leaves others to the paths above
    PNG_PATH_AVX512, // the same
} PngPath;

// Scratch memory, reused from image to image. One thread may use it at a time.
typedef struct PngEncoder PngEncoder;

// Whether this build and this processor can take it.
bool png_path_is_supported(PngPath path);
PngPath png_best_path(void);

// The path must be supported.
PngEncoder *png_encoder_create(PngPath path);
void png_encoder_destroy(PngEncoder *encoder);

// Replace the contents of `file` with an 8-bit RGB PNG, or with a 16-bit grey one.
bool png_encode_rgb(PngEncoder *encoder, const Image *image, Bytes *file, Error *error);
bool png_encode_depth(PngEncoder *encoder, const Image *image, Bytes *file, Error *error);

// The same for any pixels whose format passes pixel_format_fits_png.
bool png_encode_pixels(PngEncoder *encoder, int width, int height, PixelFormat format,
                       const void *pixels, Bytes *file, Error *error);
