// From a file's colours to the renderer's, which are sRGB.
#pragma once

#include "common/importer/source_scene.h"
#include "common/scene/texture.h"

// glTF's numbers are linear. FBX does not say, and its numbers are taken as sRGB already.
static inline uint8_t source_channel(const SourceScene *source, float channel)
{
    double value = clamp(channel, 0, 1);
    if (source->is_gltf)
        value = value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
    return (uint8_t)(255 * value + 0.5);
}

static inline Color source_color(const SourceScene *source, struct aiColor4D color)
{
    return (Color){source_channel(source, color.r), source_channel(source, color.g),
                   source_channel(source, color.b)};
}
