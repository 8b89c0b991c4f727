// From a file's colours to the renderer's, which are sRGB.
#pragma once

#include "common/asset/srgb.h"
#include "common/importer/source_scene.h"
#include "common/scene/texture.h"

// glTF's numbers are linear. FBX does not say, and its numbers are taken as sRGB already.
static inline uint8_t source_channel(const SourceScene *source, float channel)
{
    return srgb_byte(channel, source->is_gltf);
}

static inline Color source_color(const SourceScene *source, struct aiColor4D color)
{
    return (Color){source_channel(source, color.r), source_channel(source, color.g),
                   source_channel(source, color.b)};
}
