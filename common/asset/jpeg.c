#include "common/asset/jpeg.h"

// Compiled here rather than linked, so that every processor runs the same arithmetic, and no other
// format's decoder can be reached.
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#define STBI_ONLY_JPEG
#define STBI_NO_SIMD
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_FAILURE_STRINGS
// The blocks that a damaged file leaves out would otherwise show whatever was in memory.
#define STBI_MALLOC(size) calloc(1, size)
#define STBI_REALLOC realloc
#define STBI_FREE free
#include <stb/stb_image.h>

bool jpeg_measure(Span file, Picture *picture)
{
    return stbi_info_from_memory(file.data, (int)file.size, &picture->width, &picture->height,
                                 NULL);
}

uint8_t *jpeg_decode(Span file)
{
    int width, height, channels;
    return stbi_load_from_memory(file.data, (int)file.size, &width, &height, &channels, 3);
}
