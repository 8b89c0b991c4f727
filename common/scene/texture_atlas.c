#include "common/scene/texture_atlas.h"

#include <assert.h>
#include <stdatomic.h>

#include "common/base/memory.h"

#define FIRST_SLOT_START 2
// Of all the levels, with their spare rows and columns.
#define SLOT_COLUMNS (ATLAS_SIDE * ATLAS_SIDE * 4 / 3 + 4 * ATLAS_SIDE + ATLAS_LEVELS)

static TexelColumn columns[FIRST_SLOT_START + ATLAS_SLOTS * SLOT_COLUMNS];
static AtlasEntry entries[ATLAS_SLOTS];
static _Atomic(const Texture *) textures[ATLAS_SLOTS];

const TexelColumn *texture_atlas_columns(void)
{
    return columns;
}

// A channel that is at its limit no longer shows the warmth.
static int warmth_of(Color color)
{
    if (color.r == 255 || color.r == 0)
        return color.g - color.b;
    if (color.b == 255 || color.b == 0)
        return color.r - color.g;
    return (color.r - color.b) / 2;
}

static TexelColumn upper_texel(PackedColor texel)
{
    Color color = color_unpack(texel);
    return color.g | (TexelColumn)MIN(MAX(warmth_of(color) + ATLAS_WARMTH_BIAS, 0), 255) << 16;
}

void texture_atlas_add(size_t slot, const Texture *texture)
{
    assert(slot < ATLAS_SLOTS && texture->width == ATLAS_SIDE && texture->height == ATLAS_SIDE);
    int32_t slot_start = FIRST_SLOT_START + (int32_t)slot * SLOT_COLUMNS;
    for (int level = 0; level < ATLAS_LEVELS; level++) {
        int32_t side = ATLAS_SIDE >> level, start = texture->level_starts[level];
        entries[slot].level_starts[level] = slot_start + start;
        for (int32_t i = start; i < start + side * (side + 1); i++)
            columns[slot_start + i] =
                upper_texel(texture->texels[i]) | upper_texel(texture->texels[i + side + 1]) << 8;
    }
    textures[slot] = texture;
}

const AtlasEntry *texture_atlas_find(const Texture *texture)
{
    for (size_t slot = 0; slot < ATLAS_SLOTS; slot++)
        if (textures[slot] == texture)
            return &entries[slot];
    return NULL;
}
