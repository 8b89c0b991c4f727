#include "common/base/memory.h"

#include <stdint.h>
#include <string.h>

static void *required(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void *memory_new(size_t count, size_t item_size)
{
    return required(calloc(MAX(count, 1), item_size));
}

void *memory_resize(void *memory, size_t count, size_t item_size)
{
    if (count > SIZE_MAX / item_size)
        abort();
    return required(realloc(memory, MAX(count, 1) * item_size));
}

void *memory_copy(const void *source, size_t size)
{
    void *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, source, size) : copy;
}
