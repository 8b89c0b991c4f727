#include "common/image/png_encoder.h"

#include <assert.h>
#include <png.h>
#include <zlib.h>

#include "common/base/cpu_features.h"
#include "common/image/png_isal.h"
#include "common/image/png_memory.h"
#include "common/image/png_rows.h"

#define GREY_SHARE_MAX (1.0 / 16)
#define DETAIL_SAMPLE_STEP 211 // a prime, so that the samples do not line up in columns

struct PngEncoder {
    // Each is NULL if its path is not taken.
    RowCoder *rows[PNG_DETAIL_COUNT];
    IsalCompressor *isal;
};

bool png_path_is_supported(PngPath path)
{
    if (path >= PNG_PATH_AVX2)
        return cpu_vectors() >= (path == PNG_PATH_AVX2 ? VECTORS_AVX2 : VECTORS_AVX512);
#ifdef HAVE_ISAL
    if (path == PNG_PATH_ISAL)
        return true;
#endif
    return path == PNG_PATH_LIBPNG;
}

PngPath png_best_path(void)
{
    PngPath path = PNG_PATH_AVX512;
    while (!png_path_is_supported(path))
        path--;
    return path;
}

PngEncoder *png_encoder_create(PngPath path)
{
    assert(png_path_is_supported(path));
    PngEncoder *encoder = memory_new(1, sizeof *encoder);
#ifdef __x86_64__
    for (PngDetail detail = 0; path >= PNG_PATH_AVX2 && detail < PNG_DETAIL_COUNT; detail++)
        encoder->rows[detail] =
            path == PNG_PATH_AVX2 ? png_avx2_create(detail) : png_avx512_create(detail);
#endif
#ifdef HAVE_ISAL
    if (path != PNG_PATH_LIBPNG)
        encoder->isal = png_isal_create();
#endif
    return encoder;
}

void png_encoder_destroy(PngEncoder *encoder)
{
    if (!encoder)
        return;
#ifdef HAVE_ISAL
    if (encoder->isal)
        png_isal_destroy(encoder->isal);
#endif
    for (PngDetail detail = 0; detail < PNG_DETAIL_COUNT; detail++)
        free(encoder->rows[detail]);
    free(encoder);
}

// With libpng

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), ERROR_FAILED, "cannot encode a PNG: %s", message);
    png_longjmp(png, 1);
}

// libpng would print it.
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void on_write(png_structp png, png_bytep data, size_t size)
{
    bytes_append(png_get_io_ptr(png), data, size);
}

// libpng would take the output for a FILE.
static void on_flush(png_structp png)
{
    (void)png;
}

static void write_header(png_structp png, png_infop info, const PngPixels *pixels)
{
    png_set_IHDR(png, info, (png_uint_32)pixels->width, (png_uint_32)pixels->height,
                 pixels->is_grey ? 16 : 8,
                 pixels->is_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
}

static void write_rows(png_structp png, const PngPixels *pixels)
{
    png_set_compression_level(png, 1);
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, pixels->is_grey ? PNG_FILTER_UP : PNG_FILTER_NONE);
    if (pixels->is_grey)
        png_set_swap(png);
    for (int y = 0; y < pixels->height; y++)
        png_write_row(png, pixels->bytes + (size_t)y * png_row_size(pixels));
    png_write_end(png, NULL);
}

static bool write_file(png_structp png, png_infop info, const PngPixels *pixels)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_header(png, info, pixels);
    write_rows(png, pixels);
    return true;
}

static bool encode_with_libpng(const PngPixels *pixels, Bytes *file, Error *error)
{
    png_structp png = png_create_write_struct_2(PNG_LIBPNG_VER_STRING, error, on_error, on_warning,
                                                PNG_MEMORY_FUNCTIONS);
    png_infop info = png_create_info_struct(png);
    file->count = 0;
    png_set_write_fn(png, file, on_write, on_flush);
    bool written = info ? write_file(png, info, pixels)
                        : error_failed(error, "cannot encode a PNG: libpng did not start");
    png_destroy_write_struct(&png, &info);
    return written;
}

// Without it, so that the image data is compressed straight into the file

static void append_number(Bytes *file, uint32_t number)
{
    uint32_t big_endian = __builtin_bswap32(number);
    bytes_append(file, &big_endian, sizeof big_endian);
}

// A chunk is its size, its type, its contents, and a checksum of those two. Returns where the type
// lies.
static size_t open_chunk(Bytes *file, const char type[4])
{
    append_number(file, 0);
    bytes_append(file, type, 4);
    return file->count - 4;
}

static void close_chunk(Bytes *file, size_t chunk)
{
    Span checked = {file->items + chunk, file->count - chunk};
    png_save_uint_32(file->items + chunk - 4, (png_uint_32)checked.size - 4);
#ifdef HAVE_ISAL
    append_number(file, png_isal_crc(checked));
#else
    append_number(file, (uint32_t)crc32_z(0, checked.data, checked.size));
#endif
}

// Returns the chunk of image data, which is left open.
static size_t start_file(const PngPixels *pixels, Bytes *file)
{
    file->count = 0;
    bytes_append(file, "\x89PNG\r\n\x1a\n", 8);
    size_t header = open_chunk(file, "IHDR");
    append_number(file, (uint32_t)pixels->width);
    append_number(file, (uint32_t)pixels->height);
    uint8_t format[5] = {pixels->is_grey ? 16 : 8,
                         pixels->is_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB};
    bytes_append(file, format, sizeof format);
    close_chunk(file, header);
    return open_chunk(file, "IDAT");
}

// The fixed code is kept unless it leaves more than `share_max` of the raw size.
static bool encode(PngEncoder *encoder, PngPixels pixels, double share_max, Bytes *file,
                   Error *error)
{
    size_t image_data = start_file(&pixels, file);
    size_t size_max = (size_t)(share_max * (double)(1 + png_row_size(&pixels)) * pixels.height);
    bool is_compressed =
        encoder->rows[0] &&
        png_rows_compress(png_rows_choose(encoder->rows, &pixels), &pixels, size_max, file);
#ifdef HAVE_ISAL
    if (!is_compressed && encoder->isal) {
        if (!png_isal_compress(encoder->isal, &pixels, file, error))
            return false;
        is_compressed = true;
    }
#endif
    if (!is_compressed)
        return encode_with_libpng(&pixels, file, error);
    close_chunk(file, image_data);
    close_chunk(file, open_chunk(file, "IEND"));
    return true;
}

bool png_encode_rgb(PngEncoder *encoder, const Image *image, Bytes *file, Error *error)
{
    PngPixels pixels = {image->width, image->height, false, image->rgb};
    return encode(encoder, pixels, 1, file, error);
}

// The share of pixels that differ from the one before, by a sample.
static double detail_of(const Image *image)
{
    int samples = 0, changes = 0;
    for (int i = 1; i < image->width * image->height; i += DETAIL_SAMPLE_STEP, samples++)
        changes += memcmp(image->rgb + 3 * (size_t)i, image->rgb + 3 * (size_t)i - 3, 3) != 0;
    return (double)changes / MAX(samples, 1);
}

// Where a tilted view makes the walls' rounding errors ripple, searching for those patterns takes
// four times as long and saves two fifths. That is not worth it beside a large RGB file.
bool png_encode_depth(PngEncoder *encoder, const Image *image, Bytes *file, Error *error)
{
    PngPixels pixels = {image->width, image->height, true, (const uint8_t *)image->depth};
    return encode(encoder, pixels, MAX(GREY_SHARE_MAX, detail_of(image) / 2), file, error);
}

// The fast paths know only the two stored formats.
static bool encode_grey_8(int width, int height, const void *pixels, Bytes *file, Error *error)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)width,
                     .height = (png_uint_32)height,
                     .format = PNG_FORMAT_GRAY,
                     .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    file->count = 0;
    array_reserve(file, size);
    if (!png_image_write_to_memory(&png, file->items, &size, 0, pixels, 0, NULL))
        return error_failed(error, "cannot encode a PNG: %s", png.message);
    file->count = size;
    return true;
}

bool png_encode_pixels(PngEncoder *encoder, int width, int height, PixelFormat format,
                       const void *pixels, Bytes *file, Error *error)
{
    assert(pixel_format_fits_png(format));
    if (pixel_format_size(format) == 1)
        return encode_grey_8(width, height, pixels, file, error);
    bool is_grey = format.type == SAMPLE_UINT16;
    return encode(encoder, (PngPixels){width, height, is_grey, pixels},
                  is_grey ? GREY_SHARE_MAX : 1, file, error);
}
