#include "common/scene/texture.h"

#include <assert.h>

#include "common/base/memory.h"
#include "common/base/text.h"

typedef struct TextureLevel {
    int32_t width, height, row_stride;
    PackedColor *texels;
} TextureLevel;

static TextureLevel level_of(const Texture *texture, PackedColor *texels, int32_t level)
{
    int32_t width = texture_side_at(texture->width, level);
    return (TextureLevel){width, texture_side_at(texture->height, level), width + 1,
                          texels + texture->level_starts[level]};
}

static PackedColor *texel_at(const TextureLevel *level, int32_t x, int32_t y)
{
    return &level->texels[y * level->row_stride + x];
}

static void repeat_first_column_and_row(const TextureLevel *level)
{
    for (int32_t y = 0; y < level->height; y++)
        *texel_at(level, level->width, y) = *texel_at(level, 0, y);
    for (int32_t x = 0; x <= level->width; x++)
        *texel_at(level, x, level->height) = *texel_at(level, x, 0);
}

// How much of a fine texel lies in a coarse one, along one axis. A fine texel is `coarse_side`
// long.
static int64_t overlap(int32_t fine, int32_t fine_side, int32_t coarse, int32_t coarse_side)
{
    return MIN((fine + 1) * coarse_side, (coarse + 1) * fine_side) -
           MAX(fine * coarse_side, coarse * fine_side);
}

// Weighs by area, so that halving an odd side neither drops a texel nor shifts the image.
static PackedColor average(const TextureLevel *fine, const TextureLevel *coarse, int32_t x,
                           int32_t y)
{
    int64_t area = (int64_t)fine->width * fine->height, r = area / 2, g = r, b = r;
    for (int32_t row = y * fine->height / coarse->height;
         row * coarse->height < (y + 1) * fine->height; row++) {
        for (int32_t column = x * fine->width / coarse->width;
             column * coarse->width < (x + 1) * fine->width; column++) {
            int64_t weight = overlap(row, fine->height, y, coarse->height) *
                             overlap(column, fine->width, x, coarse->width);
            Color color = color_unpack(*texel_at(fine, column, row));
            r += weight * color.r;
            g += weight * color.g;
            b += weight * color.b;
        }
    }
    return color_pack((Color){(uint8_t)(r / area), (uint8_t)(g / area), (uint8_t)(b / area)});
}

// Returns the number of texels.
static int32_t lay_out_levels(Texture *texture)
{
    int32_t texel_count = 0;
    for (int32_t level = 0; MAX(texture->width, texture->height) >> level; level++) {
        texture->level_starts[texture->level_count++] = texel_count;
        texel_count += (texture_side_at(texture->width, level) + 1) *
                       (texture_side_at(texture->height, level) + 1);
    }
    return texel_count;
}

Texture *texture_create(const char *name, int32_t width, int32_t height, const uint8_t *rgb)
{
    assert(width >= 1 && width <= TEXTURE_SIDE_MAX && height >= 1 && height <= TEXTURE_SIDE_MAX);
    Texture texture = {text_duplicate(name), width, height};
    PackedColor *texels = memory_new((size_t)lay_out_levels(&texture), sizeof *texels);
    texture.texels = texels;

    TextureLevel fine = level_of(&texture, texels, 0);
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++, rgb += 3)
            *texel_at(&fine, x, y) = color_pack((Color){rgb[0], rgb[1], rgb[2]});
    repeat_first_column_and_row(&fine);

    for (int32_t level = 1; level < texture.level_count; level++) {
        TextureLevel coarse = level_of(&texture, texels, level);
        for (int32_t y = 0; y < coarse.height; y++)
            for (int32_t x = 0; x < coarse.width; x++)
                *texel_at(&coarse, x, y) = average(&fine, &coarse, x, y);
        repeat_first_column_and_row(&coarse);
        fine = coarse;
    }
    return memory_copy(&texture, sizeof texture);
}

void texture_destroy(Texture *texture)
{
    if (!texture)
        return;
    free((void *)texture->name);
    free((void *)texture->texels);
    free(texture);
}
