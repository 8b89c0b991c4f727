// From the numbers of a file's colours to the renderer's bytes, which are sRGB.
#pragma once

#include <stdint.h>

#include "common/base/maths.h"

// Takes a channel from 0 to 1.
static inline uint8_t srgb_byte(double channel, bool is_linear)
{
    double value = clamp(channel, 0, 1);
    if (is_linear)
        value = value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
    return (uint8_t)(255 * value + 0.5);
}
