#include "common/asset/image_import.h"

#include <png.h>

#include "common/asset/stb_formats.h"
#include "common/image/png_memory.h"

#define PNG_SIGNATURE_BYTES 8

typedef struct Decoding {
    Span unread;
    ImportedImage *image;
    bool is_too_large;
    Error *error;
    ConfinedDir *folder; // whose budget pays for the pixels, or NULL
} Decoding;

static bool check_size(Decoding *decoding)
{
    const ImportedImage *image = decoding->image;
    decoding->is_too_large = imported_image_area(image) > (size_t)IMAGE_IMPORT_PIXELS_MAX;
    if (decoding->is_too_large)
        return error_input(decoding->error,
                           "is %dx%d, and the limit is as many pixels as 8192x8192. Scale it down",
                           image->width, image->height);
    return !decoding->folder ||
           confined_dir_charge(decoding->folder, imported_image_area(image), decoding->error);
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
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    image->has_alpha = png_get_channels(png, info) == 4;
    image->pixels = memory_new(imported_image_bytes(image), 1);
    size_t row_bytes = imported_image_channels(image) * (size_t)image->width;
    for (int pass = 0; pass < passes; pass++)
        for (int32_t y = 0; y < image->height; y++)
            png_read_row(png, image->pixels + row_bytes * (size_t)y, NULL);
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
    const char *format = stb_formats_measure(file, decoding->image);
    if (!format)
        return error_input(decoding->error,
                           "is not a PNG, TGA, BMP or ordinary JPEG file. Save it as one");
    return check_size(decoding) && (stb_formats_decode(file, decoding->image) ||
                                    error_input(decoding->error, "is a damaged %s file", format));
}

static ImageImportResult decode_file(ConfinedDir *folder, Span file, const char *name,
                                     ImportedImage *image, Error *error)
{
    *image = (ImportedImage){0};
    Decoding decoding = {file, image, .error = error, .folder = folder};
    if (decode(&decoding)) {
        if (imported_image_is_opaque(image))
            imported_image_drop_alpha(image);
        return IMAGE_IMPORT_READ;
    }
    error_set(error, error->kind, "%s: %s", name, error->message);
    free(image->pixels);
    *image = (ImportedImage){0};
    return decoding.is_too_large ? IMAGE_IMPORT_TOO_LARGE : IMAGE_IMPORT_UNREADABLE;
}

ImageImportResult image_import_decode(Span file, const char *name, ImportedImage *image,
                                      Error *error)
{
    return decode_file(NULL, file, name, image, error);
}

ImageImportResult image_import_read(ConfinedDir *folder, const char *path, ImportedImage *image,
                                    Error *error)
{
    *image = (ImportedImage){0};
    Bytes file = {0};
    ImageImportResult result =
        confined_dir_read_file(folder, path, IMAGE_IMPORT_FILE_MAX_BYTES, &file, error)
            ? decode_file(folder, bytes_span(&file), path, image, error)
            : IMAGE_IMPORT_UNREADABLE;
    array_free(&file);
    return result;
}
