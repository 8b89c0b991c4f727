#include "common/base/array.h"

#include <assert.h>

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, MAX(*capacity * 2, 4));
    return memory_resize(items, *capacity, item_size);
}

void bytes_consume(Bytes *bytes, size_t size)
{
    assert(size <= bytes->count);
    bytes->count -= size;
    if (size > 0)
        memmove(bytes->items, bytes->items + size, bytes->count);
}
