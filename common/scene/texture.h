// Mipmapped textures. A texture never changes, and many actors may share it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TEXTURE_SIDE_MAX 4096
#define TEXTURE_LEVELS_MAX 16

typedef struct Color {
    uint8_t r, g, b;
} Color;

// Red in the lowest byte, then green and blue.
typedef uint32_t PackedColor;

// Mipmap level 0 is the full image, and each further level has half the sides, down to one texel.
// Every level has a spare column and a spare row that repeat its first, so a filter need not wrap.
typedef struct Texture {
    const char *name; // how a scene refers to it
    int32_t width, height;
    int32_t level_count;
    int32_t level_starts[TEXTURE_LEVELS_MAX]; // in `texels`
    const PackedColor *texels;                // from the top row down
    bool has_alpha;                           // in the highest byte of each texel
} Texture;

// Copies the name and the pixels: 3 bytes each, from the top row down. Each side is from 1 to
// TEXTURE_SIDE_MAX.
Texture *texture_create(const char *name, int32_t width, int32_t height, const uint8_t *rgb);
// The same, from 4 bytes each. Mipmaps weigh colours by alpha, and a texel that is nearly
// transparent takes the colour of those around it, so that no filter darkens an edge.
Texture *texture_create_rgba(const char *name, int32_t width, int32_t height, const uint8_t *rgba);
void texture_destroy(Texture *texture);

// NULL-terminated. They are pale and nearly grey, so an actor's colour decides theirs. One copy
// suits about 200 cm. `crate`, `door`, `books` and `painting` suit a whole face.
extern const char *const TEXTURE_BUILT_IN_NAMES[];

// The indoor ones are last. Version 1 of the simulation and of the clients lacks them.
#define TEXTURE_FIRST_INDOOR 12
bool texture_is_indoor(const char *name);

// Returns NULL if no built-in texture has the name. Any thread may call it.
const Texture *texture_built_in(const char *name);

static inline PackedColor color_pack(Color color)
{
    return color.r | (PackedColor)color.g << 8 | (PackedColor)color.b << 16;
}

static inline Color color_unpack(PackedColor color)
{
    return (Color){(uint8_t)color, (uint8_t)(color >> 8), (uint8_t)(color >> 16)};
}

// White changes nothing, on either side.
static inline Color color_tint(Color color, Color tint)
{
    return (Color){(uint8_t)(color.r * (tint.r + 1) >> 8), (uint8_t)(color.g * (tint.g + 1) >> 8),
                   (uint8_t)(color.b * (tint.b + 1) >> 8)};
}

// The width or the height of a level, given that of level 0.
static inline int32_t texture_side_at(int32_t side, int32_t level)
{
    return side >> level ? side >> level : 1;
}
