// A fixed-width bitmap font of printable ASCII. Lengths are in dots.
#pragma once

#include <stdbool.h>

#define FONT_GLYPH_WIDTH 5
#define FONT_GLYPH_HEIGHT 9 // seven above the baseline, and two below
#define FONT_ADVANCE 6      // from one character to the next
#define FONT_LINE_HEIGHT 11

// (x, y) is within the glyph, from its top left. Any other character is a hollow box.
bool font_has_dot(char character, int x, int y);
