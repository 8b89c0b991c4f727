// GNU Unifont, for text beyond ASCII. It has a bitmap for each character of Unicode's first plane,
// and is read from where Debian's package `unifont` puts it. Lengths are in dots.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define UNIFONT_HEIGHT 16

typedef struct UnifontGlyph {
    int width;                     // 8 or 16
    uint16_t rows[UNIFONT_HEIGHT]; // the leftmost dot is bit `width` - 1
} UnifontGlyph;

// Never in the browser.
bool unifont_is_installed(void);

// Only if it is installed. A character that the font lacks gives U+FFFD.
UnifontGlyph unifont_glyph(uint32_t code_point);
