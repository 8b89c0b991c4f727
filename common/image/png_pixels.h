// What the compressors of PNG image data take.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The pixels of one PNG file, with no padding between rows.
typedef struct PngPixels {
    int width, height;
    bool is_grey; // 16-bit little-endian grey, and not 8-bit RGB
    const uint8_t *bytes;
} PngPixels;

static inline size_t png_pixel_size(const PngPixels *pixels)
{
    return pixels->is_grey ? 2 : 3;
}

static inline size_t png_row_size(const PngPixels *pixels)
{
    return (size_t)pixels->width * png_pixel_size(pixels);
}
