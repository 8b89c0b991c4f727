#include "common/image/image.h"

#include <assert.h>

#include "common/base/hash.h"
#include "common/base/memory.h"

Image image_create(int width, int height)
{
    return image_create_with(width, height, SENSORS_STORED);
}

Image image_create_with(int width, int height, SensorSet sensors)
{
    assert(width >= 1 && width <= IMAGE_SIDE_MAX && height >= 1 && height <= IMAGE_SIDE_MAX);
    Image image = {width, height};
    image_add_sensors(&image, sensors);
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
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (SENSORS[sensor].shape == SENSOR_TEXT && image->pixels[sensor])
            array_free((Bytes *)image->pixels[sensor]);
        free(image->pixels[sensor]);
    }
    *image = (Image){0};
}

SensorSet image_sensors(const Image *image)
{
    SensorSet sensors = 0;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        sensors |= image->pixels[sensor] ? SENSOR_BIT(sensor) : 0;
    return sensors;
}

size_t image_sensor_bytes(const Image *image, Sensor sensor)
{
    const SensorDef *def = &SENSORS[sensor];
    if (def->shape == SENSOR_TEXT)
        return sizeof(Bytes);
    size_t count = def->shape == SENSOR_FIXED_ARRAY ? (size_t)def->length
                                                    : (size_t)image->width * (size_t)image->height;
    return count * pixel_format_size(def->format);
}

Span image_sensor_data(const Image *image, Sensor sensor)
{
    if (SENSORS[sensor].shape == SENSOR_TEXT)
        return bytes_span(image->pixels[sensor]);
    return (Span){image->pixels[sensor], image_sensor_bytes(image, sensor)};
}

uint64_t image_pixel_hash(const Image *image)
{
    size_t pixel_count = (size_t)image->width * (size_t)image->height;
    uint64_t rgb_hash = hash_many_bytes(image->rgb, pixel_count * 3, 0);
    return hash_many_bytes(image->depth, pixel_count * sizeof *image->depth, rgb_hash);
}
