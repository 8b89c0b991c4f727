#include "client/play/watch/sensor_picture.h"

#include <jansson.h>

#include "common/base/text.h"

// These have the middle colour of their scale, so that any value can be shown.
#define MIDDLE_DEPTH_M 8
#define MIDDLE_FLOW_SHARE 0.01F // of the image's width

#define RAY_PLOT_HEIGHT_M 15
#define RAY_COLOR ((Rgba8){0, 255, 255, 255})
#define LABEL_BACKGROUND ((Rgba8){0, 0, 0, 170})

// Neighbouring ids get unlike colours, and only the sky is black.
static Color color_of_id(uint16_t id)
{
    uint64_t bits = (id * UINT64_C(0x9E3779B97F4A7C15)) >> 24;
    if (id == 0)
        return (Color){0};
    return (Color){(uint8_t)(64 + (bits >> 32) % 192), (uint8_t)(64 + (bits >> 16) % 192),
                   (uint8_t)(64 + bits % 192)};
}

static uint8_t byte_of_signed(float value)
{
    return (uint8_t)(127.5F + 127.5F * value);
}

static Color color_of_normal(const float normal[3])
{
    if (normal[0] == 0 && normal[1] == 0 && normal[2] == 0)
        return (Color){0};
    return (Color){byte_of_signed(normal[0]), byte_of_signed(-normal[1]),
                   byte_of_signed(-normal[2])};
}

// The hue is the direction, with red to the right. White is no motion.
static Color color_of_flow(const float flow[2], float middle_px)
{
    float length = sqrtf(flow[0] * flow[0] + flow[1] * flow[1]);
    float along_green = -0.5F * flow[0] + 0.866F * flow[1];
    float along_blue = -0.5F * flow[0] - 0.866F * flow[1];
    float scale = 127.5F / (length + middle_px);
    return (Color){(uint8_t)(255 - (length - flow[0]) * scale),
                   (uint8_t)(255 - (length - along_green) * scale),
                   (uint8_t)(255 - (length - along_blue) * scale)};
}

static Color color_of_depth(const DepthColormap *colormap, uint16_t depth)
{
    uint8_t rgb[3];
    depth_colormap_put(colormap, depth, rgb);
    return (Color){rgb[0], rgb[1], rgb[2]};
}

static Color color_of_pixel(const Image *image, Sensor sensor, size_t pixel,
                            const DepthColormap *colormap)
{
    switch (sensor) {
    case SENSOR_DEPTH:
        return color_of_depth(colormap, image->depth[pixel]);
    case SENSOR_DEPTH_M: {
        float depth_m = image->depth_m[pixel];
        return color_of_depth(colormap,
                              (uint16_t)(depth_m / (depth_m + MIDDLE_DEPTH_M) * UINT16_MAX));
    }
    case SENSOR_NORMALS:
        return color_of_normal(image->normals + 3 * pixel);
    case SENSOR_FLOW:
        return color_of_flow(image->flow + 2 * pixel, MIDDLE_FLOW_SHARE * (float)image->width);
    case SENSOR_SEGMENTATION:
        return color_of_id(image->segments[pixel]);
    case SENSOR_SEMANTIC:
        return color_of_id(image->semantic[pixel]);
    default: {
        // Any other sensor's most significant byte is a shade of grey.
        PixelFormat format = SENSORS[sensor].format;
        const uint8_t *bytes = image->pixels[sensor];
        uint8_t grey =
            bytes[pixel * pixel_format_size(format) + SAMPLE_TYPES[format.type].size - 1];
        grey *= format.type == SAMPLE_BOOL ? UINT8_MAX : 1;
        return (Color){grey, grey, grey};
    }
    }
}

static void draw_objects(const Overlay *overlay, Span text)
{
    json_t *rows = json_loadb((const char *)text.data, text.size, 0, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name, *class_name;
        int semantic, left, top, right, bottom, scale = overlay->scale;
        if (json_unpack(json_array_get(rows, i), "{ss ss si s[iiii]}", "name", &name, "class",
                        &class_name, "semantic", &semantic, "box_xyxy", &left, &top, &right,
                        &bottom) != 0)
            continue;
        Color shade = color_of_id((uint16_t)semantic);
        Rgba8 color = {shade.r, shade.g, shade.b, 255};
        Rect box = {left / scale, top / scale, (right - 1) / scale - left / scale + 1,
                    (bottom - 1) / scale - top / scale + 1};
        overlay_outline(overlay, box, color);
        const char *label = class_name[0] ? class_name : name;
        Rect place = {box.x + 1, box.y + 1, overlay_text_width(label) + 2, FONT_LINE_HEIGHT};
        if (place.width > box.width || place.height > box.height)
            continue;
        overlay_fill(overlay, place, LABEL_BACKGROUND);
        overlay_text(overlay, place.x + 1, place.y, label, color);
    }
    json_decref(rows);
}

// From above, with the camera in the middle of the bottom edge.
static void draw_rays(const Overlay *overlay, const float *distances_m, double fov_deg)
{
    int x = overlay->right / overlay->scale / 2, y = overlay->bottom / overlay->scale - 1;
    for (int i = 0; i < RAY_COUNT; i++) {
        SinCos angle = sin_cos_deg(fov_deg * ((i + 0.5) / RAY_COUNT - 0.5));
        double length = lesser(distances_m[i] / RAY_PLOT_HEIGHT_M, 4) * y;
        int end_x = x + (int)(length * angle.sin), end_y = y - (int)(length * angle.cos);
        overlay_line(overlay, x, y, end_x, end_y, rgba8_with_alpha(RAY_COLOR, 70));
        overlay_fill(overlay, (Rect){end_x - 1, end_y - 1, 3, 3}, RAY_COLOR);
    }
}

SensorSet sensor_picture_inputs(Sensor sensor)
{
    return SENSOR_BIT(sensor) |
           (SENSORS[sensor].shape == SENSOR_PER_PIXEL ? 0 : SENSOR_BIT(SENSOR_RGB));
}

void sensor_picture_paint(const Image *image, Sensor sensor, double fov_deg,
                          const DepthColormap *colormap)
{
    Overlay overlay =
        overlay_on(image->rgb, image->width, image->height, MAX(image->width / 960, 1));
    if (sensor == SENSOR_OBJECTS)
        draw_objects(&overlay, image_sensor_data(image, sensor));
    else if (sensor == SENSOR_RAYS)
        draw_rays(&overlay, image->rays, fov_deg);
    if (sensor == SENSOR_RGB || SENSORS[sensor].shape != SENSOR_PER_PIXEL)
        return;
    for (size_t pixel = 0; pixel < (size_t)image->width * (size_t)image->height; pixel++) {
        Color color = color_of_pixel(image, sensor, pixel, colormap);
        memcpy(image->rgb + 3 * pixel, (uint8_t[]){color.r, color.g, color.b}, 3);
    }
}

void sensor_picture_describe(const Image *image, Sensor sensor, HudLines *lines)
{
    static const char *const LEGENDS[SENSOR_COUNT] = {
        [SENSOR_DEPTH] = ", to 20 m",
        [SENSOR_DEPTH8] = ", to 20 m",
        [SENSOR_NORMALS] = ": red is right, green is up",
        [SENSOR_FLOW] = ": red is right, white is still",
        [SENSOR_FLOW_VALID] = ": black is not seen next",
        [SENSOR_RAYS] = ": from above, 15 m to the top",
    };
    if (sensor == SENSOR_RGB)
        return;
    const SensorDef *def = &SENSORS[sensor];
    hud_add(lines, HUD_WARNING, "%s%s", def->name, LEGENDS[sensor] ? LEGENDS[sensor] : "");
    if (def->shape != SENSOR_FIXED_ARRAY || def->format.channels == 0)
        return;
    const float *number = image->pixels[sensor];
    for (int row = 0; row < def->length; row++) {
        char line[HUD_LINE_SIZE] = "";
        for (int column = 0; column < def->format.channels; column++) {
            size_t length = strlen(line);
            text_format(line + length, sizeof line - length, "%9.3f", *number++);
        }
        hud_add(lines, HUD_TEXT, "%s", line);
    }
}
