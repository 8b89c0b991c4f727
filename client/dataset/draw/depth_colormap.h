// Colour map for depth images. From near to far they only get darker, so that they also read
// without colour.
#pragma once

#include "common/scene/scene.h"

#define DEPTH_COLOR_COUNT 1024

typedef struct DepthColormap {
    Color colors[DEPTH_COLOR_COUNT]; // nearest first
} DepthColormap;

void depth_colormap_init(DepthColormap *colormap);

// Writes one pixel, which is black where there is no surface.
static inline void depth_colormap_put(const DepthColormap *colormap, uint16_t depth, uint8_t *rgb)
{
    Color shade =
        depth == 0 ? (Color){0} : colormap->colors[depth * DEPTH_COLOR_COUNT / (UINT16_MAX + 1)];
    rgb[0] = shade.r;
    rgb[1] = shade.g;
    rgb[2] = shade.b;
}
