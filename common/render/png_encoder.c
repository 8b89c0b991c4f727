#include "common/render/png_encoder.h"

#include <assert.h>
#include <png.h>

#include "common/render/png_isal.h"

struct PngEncoder {
    IsalCompressor *isal; // NULL on the libpng path
};

PngPath png_best_path(void)
{
#ifdef HAVE_ISAL
    return PNG_PATH_ISAL;
#else
    return PNG_PATH_LIBPNG;
#endif
}

PngEncoder *png_encoder_create(PngPath path)
{
    assert(path == PNG_PATH_LIBPNG || path == png_best_path());
    PngEncoder *encoder = memory_new(1, sizeof *encoder);
#ifdef HAVE_ISAL
    if (path == PNG_PATH_ISAL)
        encoder->isal = png_isal_create();
#endif
    return encoder;
}

void png_encoder_destroy(PngEncoder *encoder)
{
#ifdef HAVE_ISAL
    if (encoder && encoder->isal)
        png_isal_destroy(encoder->isal);
#endif
    free(encoder);
}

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

static void write_compressed(png_structp png, Span compressed)
{
    png_write_chunk(png, (png_const_bytep) "IDAT", compressed.data, compressed.size);
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
}

// libpng compresses the pixels itself if `compressed` is empty.
static bool write_file(png_structp png, png_infop info, const PngPixels *pixels,
                       const Span *compressed)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_header(png, info, pixels);
    if (compressed->size > 0)
        write_compressed(png, *compressed);
    else
        write_rows(png, pixels);
    return true;
}

static bool encode(PngEncoder *encoder, PngPixels pixels, Bytes *file, Error *error)
{
    Span compressed = {0};
#ifdef HAVE_ISAL
    if (encoder->isal && !png_isal_compress(encoder->isal, &pixels, &compressed, error))
        return false;
#else
    (void)encoder;
#endif
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    file->count = 0;
    png_set_write_fn(png, file, on_write, on_flush);
    bool written = info ? write_file(png, info, &pixels, &compressed)
                        : error_failed(error, "cannot encode a PNG: libpng did not start");
    png_destroy_write_struct(&png, &info);
    return written;
}

bool png_encode_rgb(PngEncoder *encoder, const Image *image, Bytes *file, Error *error)
{
    return encode(encoder, (PngPixels){image->width, image->height, false, image->rgb}, file,
                  error);
}

bool png_encode_depth(PngEncoder *encoder, const Image *image, Bytes *file, Error *error)
{
    PngPixels pixels = {image->width, image->height, true, (const uint8_t *)image->depth};
    return encode(encoder, pixels, file, error);
}

bool png_encode_segments(PngEncoder *encoder, const Image *image, Bytes *file, Error *error)
{
    assert(image->segments);
    PngPixels pixels = {image->width, image->height, true, (const uint8_t *)image->segments};
    return encode(encoder, pixels, file, error);
}
