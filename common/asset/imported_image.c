#include "common/asset/imported_image.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/scene/texture.h"

void imported_image_drop_alpha(ImportedImage *image)
{
    if (!image->has_alpha)
        return;
    image->has_alpha = false;
    for (size_t i = 0, area = imported_image_area(image); i < area; i++)
        memmove(image->pixels + 3 * i, image->pixels + 4 * i, 3);
    image->pixels = memory_resize(image->pixels, imported_image_bytes(image), 1);
}

bool imported_image_is_opaque(const ImportedImage *image)
{
    for (size_t i = 0, area = imported_image_area(image); image->has_alpha && i < area; i++)
        if (image->pixels[4 * i + 3] != 255)
            return false;
    return true;
}

static void average_rgb(const uint8_t *const four[4], uint8_t *pixel)
{
    for (int i = 0; i < 3; i++)
        pixel[i] = (uint8_t)((four[0][i] + four[1][i] + four[2][i] + four[3][i] + 2) / 4);
}

static void average_rgba(const uint8_t *const four[4], uint8_t *pixel)
{
    int alpha = four[0][3] + four[1][3] + four[2][3] + four[3][3];
    for (int i = 0; alpha > 0 && i < 3; i++) {
        int sum = alpha / 2;
        for (int corner = 0; corner < 4; corner++)
            sum += four[corner][i] * four[corner][3];
        pixel[i] = (uint8_t)(sum / alpha);
    }
    pixel[3] = (uint8_t)((alpha + 2) / 4);
}

// at_least[a] becomes the number of pixels whose alpha is at least a.
static void count_alphas(const ImportedImage *image, uint64_t at_least[256])
{
    memset(at_least, 0, 256 * sizeof *at_least);
    for (size_t i = 0, area = imported_image_area(image); i < area; i++)
        at_least[image->pixels[4 * i + 3]]++;
    for (int alpha = 254; alpha >= 0; alpha--)
        at_least[alpha] += at_least[alpha + 1];
}

// Scales alpha up until at least half of the coverage that averaging has lost is back.
static void preserve_coverage(const ImportedImage *fine, ImportedImage *coarse)
{
    uint64_t before[256], after[256];
    count_alphas(fine, before);
    count_alphas(coarse, after);
    uint64_t wanted = before[ALPHA_CUTOFF_DEFAULT] * after[0] / before[0];
    uint64_t enough = (wanted + after[ALPHA_CUTOFF_DEFAULT]) / 2;
    int threshold = ALPHA_CUTOFF_DEFAULT;
    while (threshold > 1 && after[threshold] < enough)
        threshold--;
    for (size_t i = 0; i < after[0]; i++) {
        uint8_t *alpha = &coarse->pixels[4 * i + 3];
        *alpha = (uint8_t)MIN(*alpha * ALPHA_CUTOFF_DEFAULT / threshold, 255);
    }
}

// The first of the two fine pixels that lie nearest to a coarse one's centre. Along an odd side one
// is used twice, so the image does not shift.
static size_t first_fine(int32_t coarse, int32_t coarse_side, int32_t fine_side)
{
    return (size_t)((int64_t)coarse * fine_side / coarse_side);
}

void imported_image_halve(ImportedImage *image)
{
    ImportedImage half = {(image->width + 1) / 2, (image->height + 1) / 2,
                          .has_alpha = image->has_alpha, image->halvings + 1};
    half.pixels = memory_new(imported_image_bytes(&half), 1);
    size_t channels = imported_image_channels(image), row_bytes = channels * (size_t)image->width;
    size_t right = image->width > 1 ? channels : 0, below = image->height > 1 ? row_bytes : 0;
    size_t *columns = memory_new((size_t)half.width, sizeof *columns);
    for (int32_t x = 0; x < half.width; x++)
        columns[x] = channels * first_fine(x, half.width, image->width);
    uint8_t *pixel = half.pixels;
    for (int32_t y = 0; y < half.height; y++) {
        const uint8_t *row = image->pixels + row_bytes * first_fine(y, half.height, image->height);
        for (int32_t x = 0; x < half.width; x++, pixel += channels) {
            const uint8_t *first = row + columns[x];
            const uint8_t *const four[] = {first, first + right, first + below,
                                           first + below + right};
            if (image->has_alpha)
                average_rgba(four, pixel);
            else
                average_rgb(four, pixel);
        }
    }
    if (image->has_alpha)
        preserve_coverage(image, &half);
    free(columns);
    free(image->pixels);
    *image = half;
}

void imported_image_limit_sides(ImportedImage *image)
{
    while (MAX(image->width, image->height) > TEXTURE_SIDE_MAX)
        imported_image_halve(image);
}

static const uint8_t *nearest_pixel(const ImportedImage *image, const ImportedImage *target,
                                    int32_t x, int32_t y)
{
    size_t column = (size_t)((2 * x + 1) * image->width / (2 * target->width));
    size_t row = (size_t)((2 * y + 1) * image->height / (2 * target->height));
    return image->pixels + (row * (size_t)image->width + column) * imported_image_channels(image);
}

ImportedImage imported_image_apply_mask(ImportedImage color, ImportedImage mask)
{
    imported_image_limit_sides(&mask);
    ImportedImage both = {MAX(color.width, mask.width), MAX(color.height, mask.height),
                          .has_alpha = true, MAX(color.halvings, mask.halvings)};
    uint8_t *pixel = both.pixels = memory_new(imported_image_bytes(&both), 1);
    for (int32_t y = 0; y < both.height; y++) {
        for (int32_t x = 0; x < both.width; x++, pixel += 4) {
            static const uint8_t WHITE[] = {255, 255, 255};
            const uint8_t *alpha = nearest_pixel(&mask, &both, x, y);
            memcpy(pixel, color.pixels ? nearest_pixel(&color, &both, x, y) : WHITE, 3);
            pixel[3] = mask.has_alpha ? alpha[3] : (uint8_t)((alpha[0] + alpha[1] + alpha[2]) / 3);
        }
    }
    free(color.pixels);
    free(mask.pixels);
    return both;
}
