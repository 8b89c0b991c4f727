// One view of a world, as pixels. Rows run top to bottom with no padding.
#pragma once

#include <stdint.h>

#include "common/base/array.h"
#include "common/model/sensor.h"

#define SEGMENT_SKY 0

typedef struct Image {
    int width, height; // 1..IMAGE_SIDE_MAX
    union {
        void *pixels[SENSOR_COUNT]; // NULL for a sensor that was not asked for
        // The same, with their types. docs/reference/images.md says what each holds.
        struct {
            uint8_t *rgb; // 3 bytes a pixel
            // Distance along the view axis, as round(cm / DEPTH_RANGE_CM * 65535), held
            // within 1..65535. 0 where there is no surface.
            uint16_t *depth;
            uint16_t *segments; // which actor each pixel shows
            float *depth_m;
            uint8_t *depth8;
            float *normals;
            float *flow;
            bool *flow_valid;
            uint16_t *semantic;
            Bytes *objects; // a sensor of text points to its Bytes, which a draw replaces
            float *rays;
            float *camera_to_world, *intrinsics; // row by row
        };
    };
} Image;

_Static_assert(offsetof(Image, intrinsics) == offsetof(Image, pixels[SENSOR_INTRINSICS]),
               "the members are in the order of Sensor");

// With RGB and depth.
Image image_create(int width, int height);
// With just those sensors.
Image image_create_with(int width, int height, SensorSet sensors);
// Gives it room for each of those sensors that it lacks.
void image_add_sensors(Image *image, SensorSet sensors);
void image_free(Image *image);

// Those that it has room for.
SensorSet image_sensors(const Image *image);

// The size of what pixels[sensor] points to, which for text is a Bytes.
size_t image_sensor_bytes(const Image *image, Sensor sensor);
// The sensor's samples, or its text with no final zero.
Span image_sensor_data(const Image *image, Sensor sensor);

// XXH3-64 of the little-endian depth samples, seeded with the XXH3-64 of the RGB bytes.
uint64_t image_pixel_hash(const Image *image);
