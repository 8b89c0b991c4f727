// The pixels of a user's image, and how they are scaled down.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Of a cut-out whose file names no other.
#define ALPHA_CUTOFF_DEFAULT 128

typedef struct ImportedImage {
    int32_t width, height;
    uint8_t *pixels; // RGB or RGBA, from the top row down; release with free()
    bool has_alpha;
    int32_t halvings; // how often it has been scaled down
} ImportedImage;

static inline size_t imported_image_channels(const ImportedImage *image)
{
    return image->has_alpha ? 4 : 3;
}

static inline size_t imported_image_area(const ImportedImage *image)
{
    return (size_t)image->width * (size_t)image->height;
}

static inline size_t imported_image_bytes(const ImportedImage *image)
{
    return imported_image_channels(image) * imported_image_area(image);
}

void imported_image_drop_alpha(ImportedImage *image);
// Whether every pixel's alpha is 255, or there is none.
bool imported_image_is_opaque(const ImportedImage *image);

// Halves both sides, rounding up, with a box filter. Colours are weighted by alpha, and as large a
// share of the image stays above ALPHA_CUTOFF_DEFAULT, so that thin leaves and wires remain.
void imported_image_halve(ImportedImage *image);
// Halves it until no side exceeds TEXTURE_SIDE_MAX.
void imported_image_limit_sides(ImportedImage *image);

// Takes both. The mask's alpha counts if it has any, and else its brightness. A colour image with
// no pixels is white.
ImportedImage imported_image_apply_mask(ImportedImage color, ImportedImage mask);
