#include "common/model/sensor.h"

#include <string.h>

#include "common/base/text.h"

const SensorDef SENSORS[SENSOR_COUNT] = {
    [SENSOR_RGB] = {"rgb", {SAMPLE_UINT8, 3}},
    [SENSOR_DEPTH] = {"depth", {SAMPLE_UINT16}},
    [SENSOR_SEGMENTATION] = {"segmentation", {SAMPLE_UINT16}},
    [SENSOR_DEPTH_M] = {"depth_m", {SAMPLE_FLOAT32}, .max = INFINITY},
    [SENSOR_DEPTH8] = {"depth8", {SAMPLE_UINT8, 1}},
    [SENSOR_NORMALS] = {"normals", {SAMPLE_FLOAT32, 3}, .min = -1, .max = 1},
    [SENSOR_FLOW] = {"flow", {SAMPLE_FLOAT32, 2}, .needs_later_moment = true},
    [SENSOR_FLOW_VALID] = {"flow_valid", {SAMPLE_BOOL}, .needs_later_moment = true},
    [SENSOR_SEMANTIC] = {"semantic", {SAMPLE_UINT16}},
    [SENSOR_OBJECTS] = {"objects", .shape = SENSOR_TEXT},
    [SENSOR_RAYS] = {"rays", {SAMPLE_FLOAT32}, SENSOR_FIXED_ARRAY, RAY_COUNT, .max = INFINITY},
    [SENSOR_CAMERA_TO_WORLD] = {"camera_to_world", {SAMPLE_FLOAT32, 4}, SENSOR_FIXED_ARRAY, 4},
    [SENSOR_INTRINSICS] = {"intrinsics", {SAMPLE_FLOAT32, 3}, SENSOR_FIXED_ARRAY, 3},
};

_Static_assert(SENSOR_COUNT <= 8 * sizeof(SensorSet), "each sensor has a bit");

const SampleDef SAMPLE_TYPES[] = {
    [SAMPLE_UINT8] = {"uint8", 'u', 1},
    [SAMPLE_UINT16] = {"uint16", 'u', 2},
    [SAMPLE_FLOAT32] = {"float32", 'f', 4},
    [SAMPLE_BOOL] = {"bool", 'b', 1},
};

bool sensors_need_later_moment(SensorSet sensors)
{
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (sensors & SENSOR_BIT(sensor) && SENSORS[sensor].needs_later_moment)
            return true;
    return false;
}

size_t pixel_format_size(PixelFormat format)
{
    return SAMPLE_TYPES[format.type].size * (size_t)(format.channels ? format.channels : 1);
}

bool pixel_format_fits_png(PixelFormat format)
{
    return format.channels == 3 ? format.type == SAMPLE_UINT8
                                : format.channels <= 1 && SAMPLE_TYPES[format.type].kind == 'u';
}

const char *sensor_extension(Sensor sensor)
{
    if (SENSORS[sensor].shape == SENSOR_TEXT)
        return "json";
    return pixel_format_fits_png(SENSORS[sensor].format) ? "png" : "npy";
}

SensorText sensors_help(const char *default_list)
{
    SensorText help = {"any of "};
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        size_t length = strlen(help.text);
        text_format(help.text + length, sizeof help.text - length, "%s%s", sensor ? ", " : "",
                    SENSORS[sensor].name);
    }
    size_t length = strlen(help.text);
    text_format(help.text + length, sizeof help.text - length, " (default %s)", default_list);
    return help;
}

bool sensors_parse(const char *list, SensorSet *sensors, Error *error)
{
    const char *names[SENSOR_COUNT + 1] = {0};
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        names[sensor] = SENSORS[sensor].name;
    *sensors = 0;
    for (const char *rest = list;; rest++) {
        char name[64];
        rest += strspn(rest, " ");
        size_t length = strcspn(rest, ",");
        TEXT_FORMAT(name, "%.*s", (int)length, rest);
        int sensor = text_index(names, name);
        if (sensor < 0) {
            SensorText choices;
            text_alternatives(choices.text, sizeof choices.text, names);
            return error_input(error, "--sensors takes %s, with commas between, not '%s'",
                               choices.text, name);
        }
        *sensors |= SENSOR_BIT(sensor);
        rest += length;
        if (!*rest)
            return true;
    }
}
