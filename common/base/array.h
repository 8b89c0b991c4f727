// The growable array. A zeroed one is empty. The macros evaluate `array` more than once, and
// growing moves the items.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "common/base/memory.h"

#define Array(Type)      \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

// Makes room for `extra` more items.
#define array_reserve(array, extra)                                               \
    ((array)->count + (extra) <= (array)->capacity                                \
         ? (void)0                                                                \
         : (void)((array)->items = array_grow((array)->items, &(array)->capacity, \
                                              (array)->count + (extra), sizeof *(array)->items)))

#define array_push(array, ...) \
    (array_reserve(array, 1), (void)((array)->items[(array)->count++] = (__VA_ARGS__)))

#define array_for_each(item, array)                                                     \
    for (__typeof__(*(array)->items) *item = (array)->items,                            \
                                     *item##_end = item ? item + (array)->count : item; \
         item != item##_end; item++)

// The index of the first item whose `key`, an int32_t member by which they are sorted, is not below
// the value.
#define array_lower_bound(array, key, value)                                 \
    keys_lower_bound((array)->items, (array)->count, sizeof *(array)->items, \
                     offsetof(__typeof__(*(array)->items), key), value)

static inline size_t keys_lower_bound(const void *items, size_t count, size_t item_size,
                                      size_t key_offset, int32_t value)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const void *key = (const char *)items + middle * item_size + key_offset;
        if (*(const int32_t *)key < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define ARRAY_BYTES(array) ((array)->capacity * sizeof *(array)->items)

#define array_free(array) (free((array)->items), (void)memset(array, 0, sizeof *(array)))

__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t needed,
                                                  size_t item_size);

// Bytes that are owned, and bytes that are borrowed.
typedef Array(uint8_t) Bytes;
typedef struct Span {
    const uint8_t *data;
    size_t size;
} Span;

static inline Span bytes_span(const Bytes *bytes)
{
    return (Span){bytes->items, bytes->count};
}

static inline void bytes_append(Bytes *bytes, const void *data, size_t size)
{
    if (size == 0)
        return;
    array_reserve(bytes, size);
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
}

// Appends text, without its terminator.
__attribute__((format(printf, 2, 3))) void bytes_format(Bytes *bytes, const char *format, ...);

static inline void bytes_append_text(Bytes *bytes, const char *text)
{
    bytes_append(bytes, text, strlen(text));
}

// Removes the first `size` bytes.
void bytes_consume(Bytes *bytes, size_t size);
