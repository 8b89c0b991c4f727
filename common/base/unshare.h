// Deep copies. Copy a struct by assignment, and then unshare each member that owns memory: it gets
// a copy of its own, and the original is left alone. Those with a result give the bytes allocated.
#pragma once

#include "common/base/array.h"
#include "common/base/map.h"

// NULL stays NULL.
static inline void *memory_copy_or_null(const void *source, size_t size)
{
    return source && size > 0 ? memory_copy(source, size) : NULL;
}

#define pointer_unshare(pointer) \
    ((void)(*(pointer) = memory_copy_or_null(*(pointer), sizeof **(pointer))))

#define array_unshare(array)                                                   \
    ((array)->capacity = (array)->count,                                       \
     (array)->items = memory_copy_or_null((array)->items, ARRAY_BYTES(array)), \
     size_as_result(ARRAY_BYTES(array)))

// A caller may ignore a function's result without a warning.
static inline size_t size_as_result(size_t size)
{
    return size;
}

static inline size_t text_unshare(char **text)
{
    size_t size = *text ? strlen(*text) + 1 : 0;
    *text = memory_copy_or_null(*text, size);
    return size;
}

// What its values point to is still shared.
static inline size_t map_unshare(Map *map)
{
    size_t size = map->capacity * sizeof *map->slots;
    map->slots = memory_copy_or_null(map->slots, size);
    return size;
}
