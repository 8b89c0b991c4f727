// MessagePack as SimTrace uses it. A message is the array [type, body].
#pragma once

#include "common/base/field.h"
#include "common/base/maths.h"
#include "proto/document.h"

// Writing. Each appends one value.

void wire_put_array(Bytes *out, size_t count);
void wire_put_map(Bytes *out, size_t count);
void wire_put_bool(Bytes *out, bool value);
void wire_put_int(Bytes *out, int64_t value);
void wire_put_hash(Bytes *out, uint64_t value);
void wire_put_float(Bytes *out, float value);
void wire_put_double(Bytes *out, double value);
void wire_put_text(Bytes *out, const char *text);
void wire_put_binary(Bytes *out, Span bytes);
// Three values.
void wire_put_vec3(Bytes *out, Vec3 value);

// Reading. The bytes come from anyone.

// Reads the items of an array in turn. An item that is missing or of the wrong type reads as zero
// and sets *failed, so that one check at the end covers them all. Surplus items are ignored, which
// lets later versions add some.
typedef struct Cursor {
    const msgpack_object *next;
    uint32_t remaining;
    bool *failed;
} Cursor;

// Over the items of `array`.
static inline Cursor cursor_over(const msgpack_object *array, bool *failed)
{
    if (array->type == MSGPACK_OBJECT_ARRAY)
        return (Cursor){array->via.array.ptr, array->via.array.size, failed};
    *failed = true;
    return (Cursor){.failed = failed};
}

// Over the one value that a map has for the key.
Cursor cursor_at_key(const msgpack_object *map, const char *key, bool *failed);

// Never NULL.
static inline const msgpack_object *cursor_any(Cursor *cursor)
{
    static const msgpack_object NIL = {.type = MSGPACK_OBJECT_NIL};
    if (cursor->remaining == 0) {
        *cursor->failed = true;
        return &NIL;
    }
    cursor->remaining--;
    return cursor->next++;
}

// Over the items of the next item.
static inline Cursor cursor_array(Cursor *cursor)
{
    return cursor_over(cursor_any(cursor), cursor->failed);
}

// Numbers may come as any of MessagePack's number types, and a flag also as 0 or 1.
bool cursor_bool(Cursor *cursor);
int64_t cursor_int(Cursor *cursor, int64_t min, int64_t max);
uint64_t cursor_hash(Cursor *cursor);
double cursor_number(Cursor *cursor); // may be NaN or infinite
double cursor_finite(Cursor *cursor);
Vec3 cursor_vec3(Cursor *cursor); // three finite items
// Printable UTF-8 that fits.
void cursor_text(Cursor *cursor, char *buffer, size_t size);
Span cursor_binary(Cursor *cursor);
