// What the built-in textures are made from. A pattern uses whole numbers alone, and so is the same
// on every machine. It wraps around at its edges.
#pragma once

#include <stdint.h>

#include "common/base/memory.h"

#define SIDE 128

// A texel's brightness, 0..255, and how far it leans toward red (above 0) or blue.
typedef struct Texel {
    int light, warmth;
} Texel;

typedef Texel Pattern(int x, int y);

// From -amount to amount, and always the same for the same place and salt.
static inline int scatter(int x, int y, int salt, int amount)
{
    uint32_t bits = (uint32_t)(x + 1024 * y + 1024 * 1024 * salt);
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 15) * 0x9e3779b1u + 1;
    return (int)((bits >> 16) * (uint32_t)(2 * amount + 1) >> 16) - amount;
}

// Smooth blotches of the given size, which divides SIDE. Inlined, it needs no division.
__attribute__((always_inline)) static inline int blotches(int x, int y, int width, int height,
                                                          int salt, int amount)
{
    int sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        int right = corner % 2, below = corner / 2;
        int weight =
            (right ? x % width : width - x % width) * (below ? y % height : height - y % height);
        sum += weight * scatter((x / width + right) % (SIDE / width),
                                (y / height + below) % (SIDE / height), salt, amount);
    }
    return sum / (width * height);
}

// Blotches of every size.
static inline int wear(int x, int y, int salt, int amount)
{
    return blotches(x, y, 32, 32, salt, amount) + blotches(x, y, 8, 8, salt + 1, amount) +
           blotches(x, y, 2, 2, salt + 2, amount);
}

// How far a texel is inside a rectangle that starts at the origin. Negative outside it.
static inline int inset(int x, int y, int width, int height)
{
    return MIN(MIN(x, width - 1 - x), MIN(y, height - 1 - y));
}

// The rim of a raised rectangle that is lit from the top left: 1 where it is bright, -1 where it is
// dark, and 0 elsewhere.
static inline int rim(int x, int y, int width, int height, int thickness)
{
    int depth = inset(x, y, width, height);
    if (depth < 0 || depth >= thickness)
        return 0;
    return MIN(x, y) == depth ? 1 : -1;
}

static inline int grain(int along, int across, int salt)
{
    return blotches(along, across, 32, 1, salt, 20) + blotches(along, across, 64, 4, salt + 1, 16) +
           blotches(along, across, 4, 1, salt + 2, 6);
}

// In texture_indoor.c.
Pattern pattern_plaster, pattern_wallpaper, pattern_ceramic, pattern_wood, pattern_fabric,
    pattern_door, pattern_books, pattern_painting;
