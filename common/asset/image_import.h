// Reads a user's PNG, JPEG, TGA or BMP file as 8-bit RGB or RGBA, with the same pixels on every
// machine. It applies no gamma or colour profile.
#pragma once

#include "common/asset/confined_dir.h"
#include "common/asset/imported_image.h"

#define IMAGE_IMPORT_FILE_MAX_BYTES ((size_t)320 * 1024 * 1024)
#define IMAGE_IMPORT_PIXELS_MAX (8192 * 8192)

typedef enum ImageImportResult {
    IMAGE_IMPORT_READ,
    IMAGE_IMPORT_UNREADABLE,
    IMAGE_IMPORT_TOO_LARGE, // for IMAGE_IMPORT_PIXELS_MAX, judged before it is decoded
} ImageImportResult;

// The content tells the format, and the name does not. A message begins with the name. The image
// has its full size, and has alpha only if some pixel is not opaque.
ImageImportResult image_import_decode(Span file, const char *name, ImportedImage *image,
                                      Error *error);
ImageImportResult image_import_read(ConfinedDir *folder, const char *path, ImportedImage *image,
                                    Error *error);
