// Reads a user's PNG or JPEG file as 8-bit RGB, with the same pixels on every machine. It applies
// no gamma or colour profile, and drops transparency.
#pragma once

#include "common/asset/confined_dir.h"

#define IMAGE_IMPORT_FILE_MAX_BYTES ((size_t)128 * 1024 * 1024)

typedef struct ImportedImage {
    int32_t width, height;
    uint8_t *rgb; // from the top row down; release with free()
} ImportedImage;

typedef enum ImageImportResult {
    IMAGE_IMPORT_READ,
    IMAGE_IMPORT_UNREADABLE,
    IMAGE_IMPORT_TOO_LARGE, // for TEXTURE_SIDE_MAX or for `room_bytes`, judged before it is decoded
} ImageImportResult;

// The file's content tells its format, and its name does not. A message begins with the path.
ImageImportResult image_import_read(ConfinedDir *folder, const char *path, size_t room_bytes,
                                    ImportedImage *image, Error *error);

static inline size_t image_import_bytes(const ImportedImage *image)
{
    return 3 * (size_t)image->width * (size_t)image->height;
}
