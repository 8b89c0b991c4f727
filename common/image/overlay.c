#include "common/image/overlay.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "common/base/memory.h"

// A Rect with room for sums of any ints.
typedef struct Area {
    int64_t x, y, width, height;
} Area;

Overlay overlay_on(uint8_t *rgb, int width, int height, int scale)
{
    assert(scale >= 1);
    return (Overlay){rgb, width, scale, .right = width, .bottom = height};
}

static int held_within(int64_t value, int low, int high)
{
    return (int)MIN(MAX(value, low), high);
}

static Overlay cut(const Overlay *overlay, Area area)
{
    Overlay part = *overlay;
    part.origin_x += area.x * part.scale;
    part.origin_y += area.y * part.scale;
    part.left = held_within(part.origin_x, overlay->left, overlay->right);
    part.top = held_within(part.origin_y, overlay->top, overlay->bottom);
    part.right = held_within(part.origin_x + area.width * part.scale, part.left, overlay->right);
    part.bottom = held_within(part.origin_y + area.height * part.scale, part.top, overlay->bottom);
    return part;
}

Overlay overlay_within(const Overlay *overlay, Rect part)
{
    return cut(overlay, (Area){part.x, part.y, part.width, part.height});
}

static uint8_t blend(uint8_t beneath, uint8_t above, uint8_t alpha)
{
    return (uint8_t)((beneath * (255 - alpha) + above * alpha + 127) / 255);
}

static void fill(const Overlay *overlay, Area area, Rgba8 color)
{
    Overlay part = cut(overlay, area);
    size_t row_size = 3 * (size_t)part.row_pixels;
    for (int y = part.top; y < part.bottom; y++) {
        uint8_t *pixel = part.rgb + (size_t)y * row_size + 3 * (size_t)part.left;
        if (color.alpha == 255 && y > part.top) {
            memcpy(pixel, pixel - row_size, 3 * (size_t)(part.right - part.left));
            continue;
        }
        for (int x = part.left; x < part.right; x++, pixel += 3) {
            pixel[0] = blend(pixel[0], color.r, color.alpha);
            pixel[1] = blend(pixel[1], color.g, color.alpha);
            pixel[2] = blend(pixel[2], color.b, color.alpha);
        }
    }
}

void overlay_fill(const Overlay *overlay, Rect rect, Rgba8 color)
{
    fill(overlay, (Area){rect.x, rect.y, rect.width, rect.height}, color);
}

// No dot is drawn twice, which would show in translucent ink.
void overlay_outline(const Overlay *overlay, Rect rect, Rgba8 color)
{
    if (rect.width <= 2 || rect.height <= 2) {
        overlay_fill(overlay, rect, color);
        return;
    }
    Overlay box = overlay_within(overlay, rect);
    fill(&box, (Area){0, 0, rect.width, 1}, color);
    fill(&box, (Area){0, rect.height - 1, rect.width, 1}, color);
    fill(&box, (Area){0, 1, 1, rect.height - 2}, color);
    fill(&box, (Area){rect.width - 1, 1, 1, rect.height - 2}, color);
}

// A line's course along one axis, in dots, and the part of that axis that may be seen.
typedef struct LineAxis {
    int64_t from, to;
    int64_t first_seen, last_seen;
} LineAxis;

static LineAxis line_axis(int from, int to, int64_t low_pixel, int64_t high_pixel, int scale)
{
    return (LineAxis){from, to, low_pixel / scale - 1, high_pixel / scale};
}

// One dot for each step along the longer axis. Only steps in view are taken, however long it is.
void overlay_line(const Overlay *overlay, int from_x, int from_y, int to_x, int to_y, Rgba8 color)
{
    LineAxis x = line_axis(from_x, to_x, overlay->left - overlay->origin_x,
                           overlay->right - overlay->origin_x, overlay->scale);
    LineAxis y = line_axis(from_y, to_y, overlay->top - overlay->origin_y,
                           overlay->bottom - overlay->origin_y, overlay->scale);
    bool is_steep = llabs(y.to - y.from) > llabs(x.to - x.from);
    LineAxis along = is_steep ? y : x, across = is_steep ? x : y;
    double run = along.to == along.from ? 1 : (double)(along.to - along.from);
    double rise = (double)(across.to - across.from);
    int64_t first = MAX(MIN(along.from, along.to), along.first_seen);
    int64_t last = MIN(MAX(along.from, along.to), along.last_seen);
    for (int64_t step = first; step <= last; step++) {
        int64_t side = across.from + (int64_t)floor((double)(step - along.from) * rise / run + 0.5);
        fill(overlay, is_steep ? (Area){side, step, 1, 1} : (Area){step, side, 1, 1}, color);
    }
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static void draw_glyph(const Overlay *cell, char character, Rgba8 color)
{
    for (int y = 0; y < FONT_GLYPH_HEIGHT; y++)
        for (int x = 0; x < FONT_GLYPH_WIDTH; x++)
            if (font_has_dot(character, x, y))
                fill(cell, (Area){x, y, 1, 1}, color);
}

void overlay_text(const Overlay *overlay, int x, int y, const char *text, Rgba8 color)
{
    for (Area place = {x, y, FONT_GLYPH_WIDTH, FONT_GLYPH_HEIGHT}; *text; text++) {
        if (continues_character(*text))
            continue;
        Overlay cell = cut(overlay, place);
        draw_glyph(&cell, *text, color);
        place.x += FONT_ADVANCE;
    }
}

int overlay_text_width(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += !continues_character(*text);
    return count == 0 ? 0 : (count - 1) * FONT_ADVANCE + FONT_GLYPH_WIDTH;
}
