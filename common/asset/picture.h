// Reads a user's PNG or JPEG file as 8-bit RGB, with the same pixels on every machine. It applies
// no gamma or colour profile, and drops transparency.
#pragma once

#include "common/asset/folder.h"

#define PICTURE_FILE_MAX_BYTES ((size_t)128 * 1024 * 1024)

typedef struct Picture {
    int32_t width, height;
    uint8_t *rgb; // from the top row down; release with free()
} Picture;

typedef enum PictureResult {
    PICTURE_READ,
    PICTURE_UNREADABLE,
    PICTURE_TOO_LARGE, // for TEXTURE_SIDE_MAX or for `room_bytes`, judged before it is decoded
} PictureResult;

// The file's content tells its format, and its name does not. A message begins with the path.
PictureResult picture_read(Folder *folder, const char *path, size_t room_bytes, Picture *picture,
                           Error *error);

static inline size_t picture_bytes(const Picture *picture)
{
    return 3 * (size_t)picture->width * (size_t)picture->height;
}
