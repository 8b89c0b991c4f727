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
    SENSOR_DEPTH_M,
    SENSOR_DEPTH8,
    SENSOR_NORMALS,
    SENSOR_FLOW,
    SENSOR_FLOW_VALID,
    SENSOR_SEMANTIC,
    SENSOR_OBJECTS,
    SENSOR_RAYS,
    SENSOR_CAMERA_TO_WORLD,
    SENSOR_INTRINSICS,
    SENSOR_COUNT,
} Sensor;

// A store holds the first two, and the pixel hash covers them.
#define STORED_SENSOR_COUNT 2

// A bit for each Sensor.
typedef unsigned SensorSet;
#define SENSOR_BIT(sensor) (1U << (sensor))
#define SENSORS_STORED (SENSOR_BIT(SENSOR_RGB) | SENSOR_BIT(SENSOR_DEPTH))

// `rays` is a level fan, from left to right.
#define RAY_COUNT 64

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

typedef enum SensorShape {
    SENSOR_PER_PIXEL,   // height x width elements
    SENSOR_FIXED_ARRAY, // `length` elements, at any size of image; a matrix has one for each row
    SENSOR_TEXT,        // JSON, of any length
} SensorShape;

typedef struct SensorDef {
    const char *name;   // also of its folder, and its key in Python; at most 24 bytes
    PixelFormat format; // of one element, unless it is text
    SensorShape shape;
    int length;
    bool needs_later_moment; // so only a recording has it
    double min, max;         // of a float sample, unless both are 0
} SensorDef;

extern const SensorDef SENSORS[SENSOR_COUNT];

// Whether any of them does.
bool sensors_need_later_moment(SensorSet sensors);

size_t pixel_format_size(PixelFormat format);
// Whether its files are PNGs. Otherwise they are NumPy's .npy.
bool pixel_format_fits_png(PixelFormat format);
// "png", "npy" or "json".
const char *sensor_extension(Sensor sensor);

typedef struct SensorText {
    char text[256];
} SensorText;

// The help for --sensors, which names them all.
SensorText sensors_help(const char *default_list);
// Reads the LIST of --sensors, such as "rgb,depth".
bool sensors_parse(const char *list, SensorSet *sensors, Error *error);
