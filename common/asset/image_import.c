#include "common/asset/image_import.h"

#include <png.h>

#include "common/asset/jpeg.h"
#include "common/image/png_memory.h"

#define PNG_SIGNATURE_BYTES 8

typedef struct Decoding {
    Span unread;
    size_t room_bytes;
    ImportedImage *image;
    bool is_too_large;
    Error *error;
} Decoding;

static bool check_size(Decoding *decoding)
{
    const ImportedImage *image = decoding->image;
    decoding->is_too_large = true;
    if (MAX(image->width, image->height) > TEXTURE_SIDE_MAX)
        return error_input(decoding->error, "is %dx%d, and the limit is %d a side. Scale it down",
                           image->width, image->height, TEXTURE_SIDE_MAX);
    if (image_import_bytes(image) > decoding->room_bytes)
        return error_input(decoding->error,
                           "is %dx%d, which takes the mesh and its textures past the limit of %zu "
                           "MiB, at 3 bytes a pixel. Scale the textures down",
                           image->width, image->height, ASSET_MAX_BYTES >> 20);
    decoding->is_too_large = false;
    return true;
}

static void on_png_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), ERROR_INPUT, "is a damaged PNG file: %s", message);
    png_longjmp(png, 1);
}

// libpng would print it.
static void on_png_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void on_png_read(png_structp png, png_bytep data, size_t size)
{
    Span *unread = png_get_io_ptr(png);
    if (size > unread->size)
        png_error(png, "it is cut short");
    memcpy(data, unread->data, size);
    *unread = (Span){unread->data + size, unread->size - size};
}

static void read_png_pixels(png_structp png, png_infop info, ImportedImage *image)
{
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    image->rgb = memory_new(image_import_bytes(image), 1);
    for (int pass = 0; pass < passes; pass++)
        for (int32_t y = 0; y < image->height; y++)
            png_read_row(png, image->rgb + 3 * (size_t)image->width * (size_t)y, NULL);
}

static bool read_png(png_structp png, png_infop info, Decoding *decoding)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, &decoding->unread, on_png_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); // check_size words it better
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    decoding->image->width = (int32_t)png_get_image_width(png, info);
    decoding->image->height = (int32_t)png_get_image_height(png, info);
    if (!check_size(decoding))
        return false;
    read_png_pixels(png, info, decoding->image);
    return true;
}

static bool decode_png(Decoding *decoding)
{
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, decoding->error, on_png_error,
                                               on_png_warning, PNG_MEMORY_FUNCTIONS);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? read_png(png, info, decoding)
                   : error_failed(decoding->error, "cannot be read: libpng did not start");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool decode(Decoding *decoding)
{
    Span file = decoding->unread;
    if (file.size >= PNG_SIGNATURE_BYTES && png_sig_cmp(file.data, 0, PNG_SIGNATURE_BYTES) == 0)
        return decode_png(decoding);
    if (file.size == 0 || !jpeg_measure(file, decoding->image))
        return error_input(decoding->error,
                           "is not a PNG file or an ordinary JPEG file. Save it as one");
    if (!check_size(decoding))
        return false;
    decoding->image->rgb = jpeg_decode(file);
    return decoding->image->rgb || error_input(decoding->error, "is a damaged JPEG file");
}

ImageImportResult image_import_read(ConfinedDir *folder, const char *path, size_t room_bytes,
                                    ImportedImage *image, Error *error)
{
    *image = (ImportedImage){0};
    Bytes file = {0};
    Decoding decoding = {.room_bytes = room_bytes, .image = image, .error = error};
    bool ok = confined_dir_read_file(folder, path, IMAGE_IMPORT_FILE_MAX_BYTES, &file, error);
    decoding.unread = bytes_span(&file);
    if (ok && !decode(&decoding)) {
        ok = false;
        error_set(error, error->kind, "%s: %s", path, error->message);
        free(image->rgb);
        *image = (ImportedImage){0};
    }
    array_free(&file);
    return ok                      ? IMAGE_IMPORT_READ
           : decoding.is_too_large ? IMAGE_IMPORT_TOO_LARGE
                                   : IMAGE_IMPORT_UNREADABLE;
}
