// libpng's allocator, so that running out of memory is not taken for a damaged image.
#pragma once

#include <png.h>

#include "common/base/memory.h"

static inline png_voidp png_memory_allocate(png_structp png, png_alloc_size_t size)
{
    (void)png;
    return memory_resize(NULL, size, 1);
}

// The last arguments of png_create_read_struct_2 and png_create_write_struct_2. It frees with
// free().
#define PNG_MEMORY_FUNCTIONS NULL, png_memory_allocate, NULL
