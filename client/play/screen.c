#include "client/play/screen.h"

#include "common/base/clock.h"

#define PIXELS_MAX (INT64_C(2560) * 1600)
#define KEEP_NS (500 * NS_PER_MS)

Screen screen_create(int width, int height)
{
    Screen screen = {
        .renderer = renderer_create(render_best_path()),
        .key_labels =
            {
                [BUTTON_A] = "A",
                "B",
                "C",
                "D",
                "E",
                "F",
                "G",
                "H",
                "I",
                "J",
                "K",
                "L",
                "M",
                "N",
                "O",
                "P",
                "Q",
                "R",
                "S",
                "T",
                "U",
                "V",
                "W",
                "X",
                "Y",
                "Z",
                "0",
                "1",
                "2",
                "3",
                "4",
                "5",
                "6",
                "7",
                "8",
                "9",
                [BUTTON_MOUSE_RIGHT] = "Right click",
                [BUTTON_COMMA] = ",",
                [BUTTON_PERIOD] = ".",
                [BUTTON_SPACE] = "Space",
                [BUTTON_SHIFT] = "Shift",
                [BUTTON_ESCAPE] = "Esc",
                [BUTTON_LEFT] = "Left",
                [BUTTON_RIGHT] = "Right",
                [BUTTON_UP] = "Up",
                [BUTTON_DOWN] = "Down",
                [BUTTON_HOME] = "Home",
                [BUTTON_END] = "End",
                [BUTTON_F11] = "F11",
                [BUTTON_MOUSE] = "Click",
                [BUTTON_TAB] = "Tab",
            },
    };
    screen_fit(&screen, width, height);
    return screen;
}

void screen_free(Screen *screen)
{
    image_free(&screen->image);
    renderer_destroy(screen->renderer);
}

void screen_fit(Screen *screen, int width, int height)
{
    int divisor = 1;
    while ((int64_t)(width / divisor) * (height / divisor) > PIXELS_MAX ||
           MAX(width, height) / divisor > IMAGE_SIDE_MAX)
        divisor++;
    width = MAX(width / divisor, 1);
    height = MAX(height / divisor, 1);
    if (width == screen->image.width && height == screen->image.height)
        return;
    image_free(&screen->image);
    screen->image = image_create(width, height);
    screen->keep_until_ns = 0;
}

Image screen_draw_world(Screen *screen, const Scene *scene, Camera camera, CameraDef lens,
                        int height, int64_t now_ns)
{
    return screen_draw_sensors(screen, &(WorldMoment){scene, camera}, NULL, lens, SENSORS_STORED,
                               height, now_ns);
}

Image screen_draw_sensors(Screen *screen, const WorldMoment *now, const WorldMoment *later,
                          CameraDef lens, SensorSet sensors, int height, int64_t now_ns)
{
    image_add_sensors(&screen->image, sensors);
    Image top = {screen->image.width, height};
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        top.pixels[sensor] = sensors & SENSOR_BIT(sensor) ? screen->image.pixels[sensor] : NULL;
    renderer_set_lens(screen->renderer, lens);
    renderer_draw_moment(screen->renderer, now, later, &top);
    top.rgb = screen->image.rgb;
    screen->keep_until_ns = now_ns + KEEP_NS;
    return top;
}

bool screen_clear(Screen *screen, int64_t now_ns)
{
    if (now_ns < screen->keep_until_ns)
        return false;
    const Image *image = &screen->image;
    Overlay all = overlay_on(image->rgb, image->width, image->height, 1);
    overlay_fill(&all, (Rect){0, 0, image->width, image->height}, SCREEN_BACKGROUND);
    return true;
}

// One load and one byte swap a pixel. That load takes a fourth byte, which a row's last pixel may
// not have.
static void copy_row(const uint8_t *rgb, uint32_t *row, int width)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the swap assumes this");
    for (int x = 0; x < width - 1; x++, rgb += 3) {
        uint32_t bytes;
        memcpy(&bytes, rgb, sizeof bytes);
        row[x] = __builtin_bswap32(bytes) >> 8;
    }
    row[width - 1] = (uint32_t)(rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
}

void screen_copy_xrgb(const Screen *screen, void *pixels, size_t row_bytes)
{
    const Image *image = &screen->image;
    for (size_t y = 0; y < (size_t)image->height; y++)
        copy_row(image->rgb + 3 * y * (size_t)image->width,
                 (void *)((uint8_t *)pixels + y * row_bytes), image->width);
}
