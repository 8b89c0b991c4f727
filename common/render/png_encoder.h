// Turns images into PNG files in memory. The bytes may differ between builds; the pixels do not.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/render/image.h"

typedef enum PngPath {
    PNG_PATH_LIBPNG, // the reference
    PNG_PATH_ISAL,   // compresses with ISA-L
} PngPath;

// Scratch memory, reused from image to image. One thread may use it at a time.
typedef struct PngEncoder PngEncoder;

// The fastest path in this build.
PngPath png_best_path(void);

// The path is PNG_PATH_LIBPNG or png_best_path().
PngEncoder *png_encoder_create(PngPath path);
void png_encoder_destroy(PngEncoder *encoder);

// Replace the contents of `file` with an 8-bit RGB PNG, or with a 16-bit grey one.
bool png_encode_rgb(PngEncoder *encoder, const Image *image, Bytes *file, Error *error);
bool png_encode_depth(PngEncoder *encoder, const Image *image, Bytes *file, Error *error);
bool png_encode_segments(PngEncoder *encoder, const Image *image, Bytes *file, Error *error);
