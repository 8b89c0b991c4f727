#include "client/dataset/draw/depth_colormap.h"

void depth_colormap_init(DepthColormap *colormap)
{
    static const Color STOPS[] = {
        {255, 244, 196}, {250, 170, 84}, {208, 84, 96}, {112, 56, 132}, {36, 40, 92},
    };
    const int count = DEPTH_COLOR_COUNT;
    for (int i = 0; i < count; i++) {
        int position = i * (int)(COUNT_OF(STOPS) - 1), share = position % count;
        Color near = STOPS[position / count], far = STOPS[position / count + 1];
        colormap->colors[i] = (Color){(uint8_t)(near.r + (far.r - near.r) * share / count),
                                      (uint8_t)(near.g + (far.g - near.g) * share / count),
                                      (uint8_t)(near.b + (far.b - near.b) * share / count)};
    }
}
