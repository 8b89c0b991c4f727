// One view of a world, as pixels. Rows run top to bottom with no padding.
#pragma once

#include <stdint.h>

#include "common/model/sensor.h"

#define SEGMENT_SKY 0

typedef struct Image {
    int width, height; // 1..IMAGE_SIDE_MAX
    union {
        void *pixels[SENSOR_COUNT]; // NULL for a sensor that was not asked for
        // The first three, with their types.
        struct {
            uint8_t *rgb; // 3 bytes a pixel
            // Distance along the view axis, as round(cm / DEPTH_RANGE_CM * 65535), held
            // within 1..65535. 0 where there is no surface.
            uint16_t *depth;
            uint16_t *segments; // which actor each pixel shows
        };
    };
} Image;

_Static_assert(SENSOR_RGB == 0 && SENSOR_DEPTH == 1 && SENSOR_SEGMENTATION == 2, "as in Image");

// With RGB and depth.
Image image_create(int width, int height);
// Gives it room for each of those sensors that it lacks.
void image_add_sensors(Image *image, SensorSet sensors);
void image_free(Image *image);

static inline size_t image_sensor_bytes(const Image *image, Sensor sensor)
{
    return (size_t)image->width * (size_t)image->height * pixel_format_size(SENSORS[sensor].format);
}

// XXH3-64 of the little-endian depth samples, seeded with the XXH3-64 of the RGB bytes.
uint64_t image_pixel_hash(const Image *image);
