#include "client/dataset/report/jpeg_encoder.h"

#ifndef __clang_analyzer__
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

#define QUALITY 70

static void append(void *file, void *data, int size)
{
    bytes_append(file, data, (size_t)size);
}

void jpeg_encode_rgb(const Image *image, Bytes *file)
{
    file->count = 0;
    stbi_write_jpg_to_func(append, file, image->width, image->height, 3, image->rgb, QUALITY);
}
