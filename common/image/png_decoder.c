#include "common/image/png_decoder.h"

#include <png.h>

#include "common/image/png_memory.h"

#define SIGNATURE_BYTES 8
#define COLOR_TYPE_OFFSET 25 // in the header chunk, which always comes first

// Above any size that is accepted, so that a file of the wrong size is told what its size is.
#define HEADER_SIDE_MAX 65536
// For what a file holds besides its pixels, such as a colour profile.
#define METADATA_MAX_BYTES (1024 * 1024)

typedef struct Decoding {
    Span unread;
    int width, height;
    bool is_grey;
    uint8_t *pixels;
    Error *error;
} Decoding;

size_t png_file_max_bytes(int width, int height)
{
    // Twice the size of uncompressed RGBA, which leaves room for the worst of compressors.
    return 2 * (4 * (size_t)width + 1) * (size_t)height + METADATA_MAX_BYTES;
}

bool png_has_alpha(Span file)
{
    return file.size > COLOR_TYPE_OFFSET && (file.data[COLOR_TYPE_OFFSET] & PNG_COLOR_MASK_ALPHA);
}

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), ERROR_FAILED, "is damaged: %s", message);
    png_longjmp(png, 1);
}

// libpng would print it.
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void on_read(png_structp png, png_bytep data, size_t size)
{
    Span *unread = png_get_io_ptr(png);
    if (size > unread->size)
        png_error(png, "it is cut short");
    memcpy(data, unread->data, size);
    *unread = (Span){unread->data + size, unread->size - size};
}

static void be_strict(png_structp png)
{
    png_set_user_limits(png, HEADER_SIDE_MAX, HEADER_SIDE_MAX);
    png_set_chunk_malloc_max(png, METADATA_MAX_BYTES);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    // libpng counts a wrong Adler checksum as benign.
    png_set_benign_errors(png, 0);
    // Gamma, profiles and text have their CRCs checked, and are otherwise passed over.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
}

static const char *color_type_name(int color_type)
{
    switch (color_type) {
    case PNG_COLOR_TYPE_GRAY:
        return "grey";
    case PNG_COLOR_TYPE_GRAY_ALPHA:
        return "grey with alpha";
    case PNG_COLOR_TYPE_RGB:
        return "RGB";
    case PNG_COLOR_TYPE_RGB_ALPHA:
        return "RGBA";
    default:
        return "indexed colour";
    }
}

static bool check_header(png_structp png, png_infop info, const Decoding *decoding)
{
    int width = (int)png_get_image_width(png, info), height = (int)png_get_image_height(png, info);
    if (width != decoding->width || height != decoding->height)
        return error_failed(decoding->error, "is %dx%d, not %dx%d", width, height, decoding->width,
                            decoding->height);
    int bits = png_get_bit_depth(png, info), type = png_get_color_type(png, info);
    bool fits = decoding->is_grey
                    ? bits == 16 && type == PNG_COLOR_TYPE_GRAY
                    : bits == 8 && (type == PNG_COLOR_TYPE_RGB || type == PNG_COLOR_TYPE_RGB_ALPHA);
    return fits ||
           error_failed(decoding->error, "is %d-bit %s, not %s", bits, color_type_name(type),
                        decoding->is_grey ? "16-bit grey" : "8-bit RGB");
}

static void read_pixels(png_structp png, png_infop info, const Decoding *decoding)
{
    png_set_swap(png); // PNG's 16-bit samples are big-endian
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_RGB_ALPHA)
        png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_size = (size_t)decoding->width * (decoding->is_grey ? 2 : 3);
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < decoding->height; y++)
            png_read_row(png, decoding->pixels + (size_t)y * row_size, NULL);
}

static bool read_file(png_structp png, png_infop info, Decoding *decoding)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, &decoding->unread, on_read);
    be_strict(png);
    png_read_info(png, info);
    if (!check_header(png, info, decoding))
        return false;
    read_pixels(png, info, decoding);
    png_read_end(png, info);
    return decoding->unread.size == 0 ||
           error_failed(decoding->error, "is damaged: it goes on after the image's end");
}

static bool decode(Decoding decoding)
{
    Span file = decoding.unread;
    Error *error = decoding.error;
    if (file.size == 0)
        return error_failed(error, "is empty");
    if (png_sig_cmp(file.data, 0, MIN(file.size, SIGNATURE_BYTES)) != 0)
        return error_failed(error, "is not a PNG file");
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, error, on_error, on_warning,
                                               PNG_MEMORY_FUNCTIONS);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? read_file(png, info, &decoding)
                   : error_failed(error, "cannot be read: libpng did not start");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

bool png_decode_rgb(Span file, Image *image, Error *error)
{
    return decode((Decoding){file, image->width, image->height, false, image->rgb, error});
}

bool png_decode_depth(Span file, Image *image, Error *error)
{
    uint8_t *pixels = (uint8_t *)image->depth;
    return decode((Decoding){file, image->width, image->height, true, pixels, error});
}
