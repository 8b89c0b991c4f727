#include "common/base/array.h"

#include <stdarg.h>
#include <stdio.h>

#include <assert.h>

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, MAX(*capacity * 2, 4));
    return memory_resize(items, *capacity, item_size);
}

void bytes_format(Bytes *bytes, const char *format, ...)
{
    for (size_t room = 128;;) {
        array_reserve(bytes, room);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)bytes->items + bytes->count, room, format, arguments);
        va_end(arguments);
        if (length < 0 || (size_t)length < room) {
            bytes->count += (size_t)MAX(length, 0);
            return;
        }
        room = (size_t)length + 1;
    }
}

void bytes_consume(Bytes *bytes, size_t size)
{
    assert(size <= bytes->count);
    bytes->count -= size;
    if (size > 0)
        memmove(bytes->items, bytes->items + size, bytes->count);
}
