// One view of a world, as pixels. Rows run top to bottom with no padding.
#pragma once

#include <stdint.h>

#include "common/model/camera.h"

#define SEGMENT_SKY 0

typedef struct Image {
    int width, height; // 1..IMAGE_SIDE_MAX
    uint8_t *rgb;      // 3 bytes a pixel
    // Distance along the view axis, as round(cm / DEPTH_RANGE_CM * 65535), held within 1..65535.
    // 0 where there is no surface.
    uint16_t *depth;
    uint16_t *segments; // which actor each pixel shows; NULL unless it was asked for
} Image;

Image image_create(int width, int height);
void image_add_segments(Image *image);
void image_free(Image *image);

// The value in `segments` of the actor with that index in its scene.
static inline uint16_t image_segment_of(int32_t actor)
{
    return (uint16_t)(actor + 1);
}

// XXH3-64 of the little-endian depth samples, seeded with the XXH3-64 of the RGB bytes.
uint64_t image_pixel_hash(const Image *image);
