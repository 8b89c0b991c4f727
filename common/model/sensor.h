// The table of sensors. The renderer, the commands, the exports, the libraries and Python all
// follow it. docs/development.md says how to add one.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/model/camera.h"

// simtrace_sensor publishes these numbers, so a new one goes last.
typedef enum Sensor {
    SENSOR_RGB,
    SENSOR_DEPTH,
    SENSOR_SEGMENTATION,
    SENSOR_COUNT,
} Sensor;

// The first two are always drawn. A store holds them, and the pixel hash covers them.
#define STORED_SENSOR_COUNT 2

// A bit for each Sensor.
typedef unsigned SensorSet;
#define SENSOR_BIT(sensor) (1U << (sensor))
#define SENSORS_STORED (SENSOR_BIT(SENSOR_RGB) | SENSOR_BIT(SENSOR_DEPTH))

typedef enum SampleType {
    SAMPLE_UINT8,
    SAMPLE_UINT16,
    SAMPLE_FLOAT32,
    SAMPLE_BOOL,
} SampleType;

typedef struct SampleDef {
    const char *name; // NumPy's
    char kind;        // NumPy's letter
    size_t size;
} SampleDef;

extern const SampleDef SAMPLE_TYPES[];

typedef struct PixelFormat {
    SampleType type;
    int channels; // 0 for one sample a pixel, in an array with no axis for channels
} PixelFormat;

// One row of a view that has been drawn. The arrays have `width` pixels.
typedef struct SensorRow {
    int y, width;
    Intrinsics intrinsics;
    const uint8_t *rgb;
    const uint16_t *depth;       // as in Image
    const float *inverse_depths; // 1 / cm along the view axis; 0 where there is no surface
} SensorRow;

// Fills one row of the sensor's pixels. Like the renderer, it gives the same bits on any processor.
typedef void SensorFn(const SensorRow *row, void *pixels);

typedef struct SensorDef {
    const char *name; // also of its folder, and its key in Python; at most 24 bytes
    PixelFormat format;
    SensorFn *resolve; // NULL if the renderer writes it itself
} SensorDef;

extern const SensorDef SENSORS[SENSOR_COUNT];

size_t pixel_format_size(PixelFormat format);
// Whether its files are PNGs. Otherwise they are NumPy's .npy.
bool pixel_format_fits_png(PixelFormat format);
// "png" or "npy".
const char *sensor_extension(Sensor sensor);

typedef struct SensorText {
    char text[256];
} SensorText;

// The help for --sensors, which names them all.
SensorText sensors_help(const char *default_list);
// Reads the LIST of --sensors, such as "rgb,depth".
bool sensors_parse(const char *list, SensorSet *sensors, Error *error);
