#include "common/scene/texture.h"

#include <assert.h>

#include "common/base/memory.h"
#include "common/base/text.h"

#define ALPHA_SHIFT 24
#define RGB_MASK 0x00ffffffu
// Editors leave any colour, often black, in a texel with less alpha.
#define ALPHA_VISIBLE_MIN 8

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

// Weighs by area, so that halving an odd side neither drops a texel nor shifts the image. Alpha is
// rounded up, so that the colour of a lone texel reaches every level.
static inline PackedColor average(const TextureLevel *fine, const TextureLevel *coarse, int32_t x,
                                  int32_t y, bool has_alpha)
{
    int64_t total = 0, r = 0, g = 0, b = 0;
    for (int32_t row = y * fine->height / coarse->height;
         row * coarse->height < (y + 1) * fine->height; row++) {
        for (int32_t column = x * fine->width / coarse->width;
             column * coarse->width < (x + 1) * fine->width; column++) {
            PackedColor texel = *texel_at(fine, column, row);
            int64_t weight = overlap(row, fine->height, y, coarse->height) *
                             overlap(column, fine->width, x, coarse->width) *
                             (has_alpha ? texel >> ALPHA_SHIFT : 1);
            Color color = color_unpack(texel);
            r += weight * color.r;
            g += weight * color.g;
            b += weight * color.b;
            total += weight;
        }
    }
    if (total == 0)
        return 0;
    int64_t area = (int64_t)fine->width * fine->height, half = total / 2;
    PackedColor alpha = has_alpha ? (PackedColor)((total + area - 1) / area) : 0;
    return alpha << ALPHA_SHIFT |
           color_pack((Color){(uint8_t)((r + half) / total), (uint8_t)((g + half) / total),
                              (uint8_t)((b + half) / total)});
}

// The mean colour of the coarse texels that are nearest to a fine one, weighted by alpha. They have
// been filled already, so one with no alpha still counts a little.
static PackedColor color_around(const TextureLevel *fine, const TextureLevel *coarse, int32_t x,
                                int32_t y)
{
    uint32_t total = 0, r = 0, g = 0, b = 0;
    for (int i = 0; i < 4; i++) {
        int32_t column = MIN(MAX(x + (i & 1 ? 1 : -1), 0), fine->width - 1);
        int32_t row = MIN(MAX(y + (i & 2 ? 1 : -1), 0), fine->height - 1);
        PackedColor texel = *texel_at(coarse, column * coarse->width / fine->width,
                                      row * coarse->height / fine->height);
        uint32_t weight = 1 + 16 * (texel >> ALPHA_SHIFT);
        Color color = color_unpack(texel);
        r += weight * color.r;
        g += weight * color.g;
        b += weight * color.b;
        total += weight;
    }
    return color_pack((Color){(uint8_t)(r / total), (uint8_t)(g / total), (uint8_t)(b / total)});
}

static void fill_transparent_texels(const TextureLevel *fine, const TextureLevel *coarse)
{
    for (int32_t y = 0; y < fine->height; y++) {
        for (int32_t x = 0; x < fine->width; x++) {
            PackedColor *texel = texel_at(fine, x, y);
            if (*texel >> ALPHA_SHIFT < ALPHA_VISIBLE_MIN)
                *texel = (*texel & ~RGB_MASK) | color_around(fine, coarse, x, y);
        }
    }
    repeat_first_column_and_row(fine);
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

static Texture *create(const char *name, int32_t width, int32_t height, const uint8_t *pixel,
                       bool has_alpha)
{
    assert(width >= 1 && width <= TEXTURE_SIDE_MAX && height >= 1 && height <= TEXTURE_SIDE_MAX);
    Texture texture = {text_duplicate(name), width, height, .has_alpha = has_alpha};
    PackedColor *texels = memory_new((size_t)lay_out_levels(&texture), sizeof *texels);
    texture.texels = texels;

    TextureLevel fine = level_of(&texture, texels, 0);
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++, pixel += 3 + has_alpha)
            *texel_at(&fine, x, y) = color_pack((Color){pixel[0], pixel[1], pixel[2]}) |
                                     (has_alpha ? (PackedColor)pixel[3] << ALPHA_SHIFT : 0);
    repeat_first_column_and_row(&fine);

    for (int32_t level = 1; level < texture.level_count; level++) {
        TextureLevel coarse = level_of(&texture, texels, level);
        for (int32_t y = 0; y < coarse.height; y++)
            for (int32_t x = 0; x < coarse.width; x++)
                *texel_at(&coarse, x, y) = average(&fine, &coarse, x, y, has_alpha);
        repeat_first_column_and_row(&coarse);
        fine = coarse;
    }
    for (int32_t level = texture.level_count - 2; has_alpha && level >= 0; level--) {
        TextureLevel coarse = level_of(&texture, texels, level + 1);
        fine = level_of(&texture, texels, level);
        fill_transparent_texels(&fine, &coarse);
    }
    return memory_copy(&texture, sizeof texture);
}

Texture *texture_create(const char *name, int32_t width, int32_t height, const uint8_t *rgb)
{
    return create(name, width, height, rgb, false);
}

Texture *texture_create_rgba(const char *name, int32_t width, int32_t height, const uint8_t *rgba)
{
    return create(name, width, height, rgba, true);
}

void texture_destroy(Texture *texture)
{
    if (!texture)
        return;
    free((void *)texture->name);
    free((void *)texture->texels);
    free(texture);
}
