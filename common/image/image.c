#include "common/image/image.h"

#include <assert.h>

#include "common/base/hash.h"
#include "common/base/memory.h"

Image image_create(int width, int height)
{
    assert(width >= 1 && width <= IMAGE_SIDE_MAX && height >= 1 && height <= IMAGE_SIDE_MAX);
    size_t pixel_count = (size_t)width * (size_t)height;
    return (Image){width, height, memory_new(pixel_count, 3),
                   memory_new(pixel_count, sizeof(uint16_t))};
}

void image_add_segments(Image *image)
{
    assert(!image->segments);
    image->segments = memory_new((size_t)image->width * (size_t)image->height, sizeof(uint16_t));
}

void image_free(Image *image)
{
    free(image->rgb);
    free(image->depth);
    free(image->segments);
    *image = (Image){0};
}

uint64_t image_pixel_hash(const Image *image)
{
    size_t pixel_count = (size_t)image->width * (size_t)image->height;
    uint64_t rgb_hash = hash_many_bytes(image->rgb, pixel_count * 3, 0);
    return hash_many_bytes(image->depth, pixel_count * sizeof *image->depth, rgb_hash);
}
