// The built-in textures again, in one array that is laid out for drawing. Their texels have only a
// brightness and a warmth, so one load of 8 bytes gives all four that a bilinear filter blends.
#pragma once

#include <stddef.h>

#include "common/scene/texture.h"

#define ATLAS_SIDE 128
#define ATLAS_LEVELS 8
#define ATLAS_SLOTS 20
#define ATLAS_WARMTH_BIAS 128

// A texel and the one below it. From the lowest byte: their two greens, and their two warmths plus
// the bias. Red is green plus warmth and blue is green less warmth, each held from 0 to 255.
typedef uint32_t TexelColumn;

// Where a texture is in the atlas. Its rows are laid out as its own texels are.
typedef struct AtlasEntry {
    int32_t level_starts[ATLAS_LEVELS];
} AtlasEntry;

// The first two belong to no texture, so a zeroed index may always be read.
const TexelColumn *texture_atlas_columns(void);

// Each slot is filled at most once, with a texture that is never destroyed.
void texture_atlas_add(size_t slot, const Texture *texture);
// Returns NULL if the texture is not in it. Any thread may call it.
const AtlasEntry *texture_atlas_find(const Texture *texture);
