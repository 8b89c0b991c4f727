// Flat drawing over RGB pixels: rectangles, lines and text. It allocates nothing and does no I/O.
// Any coordinates will do, because what falls outside the overlay is cut off.
#pragma once

#include <stdint.h>

#include "common/image/font.h"

typedef struct Rgba8 {
    uint8_t r, g, b;
    uint8_t alpha; // 255 hides what is beneath
} Rgba8;

// In dots, from the overlay's top left. It is empty unless both sides are positive.
typedef struct Rect {
    int x, y, width, height;
} Rect;

// A window onto borrowed pixels. Everything is drawn in dots, which are squares of `scale` pixels.
typedef struct Overlay {
    uint8_t *rgb;
    int row_pixels;
    int scale;
    int64_t origin_x, origin_y;   // the pixel at dot (0, 0)
    int left, top, right, bottom; // the pixels that may change; the last two are past the end
} Overlay;

// Covers a whole picture of 3 bytes a pixel, with no padding. `scale` is at least 1.
Overlay overlay_on(uint8_t *rgb, int width, int height, int scale);

// A part of the overlay, with its own top left as the origin.
Overlay overlay_within(const Overlay *overlay, Rect part);

void overlay_fill(const Overlay *overlay, Rect rect, Rgba8 color);

// The outermost dots of the rectangle.
void overlay_outline(const Overlay *overlay, Rect rect, Rgba8 color);

// One dot wide, with both ends.
void overlay_line(const Overlay *overlay, int from_x, int from_y, int to_x, int to_y, Rgba8 color);

// One line of UTF-8, whose top left is at (x, y). A character that the font lacks is a box.
void overlay_text(const Overlay *overlay, int x, int y, const char *text, Rgba8 color);
int overlay_text_width(const char *text);

static inline Rgba8 rgba8_with_alpha(Rgba8 color, uint8_t alpha)
{
    return (Rgba8){color.r, color.g, color.b, alpha};
}
