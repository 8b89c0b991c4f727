#include "common/image/image.h"

#include <assert.h>

#include "common/base/hash.h"
#include "common/base/memory.h"

Image image_create(int width, int height)
{
    assert(width >= 1 && width <= IMAGE_SIDE_MAX && height >= 1 && height <= IMAGE_SIDE_MAX);
    Image image = {width, height};
    image_add_sensors(&image, SENSORS_STORED);
    return image;
}

void image_add_sensors(Image *image, SensorSet sensors)
{
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (sensors & SENSOR_BIT(sensor) && !image->pixels[sensor])
            image->pixels[sensor] = memory_new(image_sensor_bytes(image, sensor), 1);
}

void image_free(Image *image)
{
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        free(image->pixels[sensor]);
    *image = (Image){0};
}

uint64_t image_pixel_hash(const Image *image)
{
    size_t pixel_count = (size_t)image->width * (size_t)image->height;
    uint64_t rgb_hash = hash_many_bytes(image->rgb, pixel_count * 3, 0);
    return hash_many_bytes(image->depth, pixel_count * sizeof *image->depth, rgb_hash);
}
