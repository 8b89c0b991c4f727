// MessagePack through msgpack-c: writing into Bytes, unpacking untrusted input, and typed reads of
// the result. What every frame uses is inline.
#pragma once

#include <msgpack.h>

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/base/field.h"
#include "common/base/maths.h"

// Writing. Each appends one value. Scenes are hashed as packed, so test_wire.c pins the formats.

static inline int wire_append(void *out, const char *data, size_t size)
{
    bytes_append(out, data, size);
    return 0;
}

#define WIRE_PACKER(out) (&(msgpack_packer){out, wire_append})

static inline void wire_put_array(Bytes *out, size_t count)
{
    msgpack_pack_array(WIRE_PACKER(out), count);
}

static inline void wire_put_int(Bytes *out, int64_t value)
{
    msgpack_pack_int64(WIRE_PACKER(out), value);
}

static inline void wire_put_bool(Bytes *out, bool value)
{
    if (value)
        msgpack_pack_true(WIRE_PACKER(out));
    else
        msgpack_pack_false(WIRE_PACKER(out));
}

static inline void wire_put_float(Bytes *out, float value)
{
    msgpack_pack_float(WIRE_PACKER(out), value);
}

static inline void wire_put_double(Bytes *out, double value)
{
    msgpack_pack_double(WIRE_PACKER(out), value);
}

void wire_put_map(Bytes *out, size_t count);
void wire_put_hash(Bytes *out, uint64_t value);
void wire_put_text(Bytes *out, const char *text);
void wire_put_binary(Bytes *out, Span bytes);
// Three values.
void wire_put_vec3(Bytes *out, Vec3 value);

// Reading. The bytes are untrusted.

// One unpacked value. It points into the bytes that it was unpacked from.
typedef struct Document {
    msgpack_object data;
    msgpack_zone zone; // holds the items of its arrays and maps
} Document;

// The bytes must be exactly one value. Free the document only if this succeeds.
bool document_parse(Document *document, Span bytes, Error *error);
void document_free(Document *document);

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
int64_t wire_int_of(const msgpack_object *item, int64_t min, int64_t max, bool *failed);
double wire_number_of(const msgpack_object *item, bool *failed);

static inline bool cursor_bool(Cursor *cursor)
{
    const msgpack_object *item = cursor_any(cursor);
    return item->type == MSGPACK_OBJECT_BOOLEAN ? item->via.boolean
                                                : wire_int_of(item, 0, 1, cursor->failed);
}

static inline int64_t cursor_int(Cursor *cursor, int64_t min, int64_t max)
{
    const msgpack_object *item = cursor_any(cursor);
    bool is_plain = item->type == MSGPACK_OBJECT_POSITIVE_INTEGER && item->via.i64 >= MAX(min, 0) &&
                    item->via.i64 <= max;
    return is_plain ? item->via.i64 : wire_int_of(item, min, max, cursor->failed);
}

// May be NaN or infinite.
static inline double cursor_number(Cursor *cursor)
{
    const msgpack_object *item = cursor_any(cursor);
    bool is_plain = item->type == MSGPACK_OBJECT_FLOAT64 || item->type == MSGPACK_OBJECT_FLOAT32;
    return is_plain ? item->via.f64 : wire_number_of(item, cursor->failed);
}

static inline double cursor_finite(Cursor *cursor)
{
    double number = cursor_number(cursor);
    if (isfinite(number))
        return number;
    *cursor->failed = true;
    return 0;
}

// Three finite items.
static inline Vec3 cursor_vec3(Cursor *cursor)
{
    Vec3 value;
    value.x = cursor_finite(cursor);
    value.y = cursor_finite(cursor);
    value.z = cursor_finite(cursor);
    return value;
}

uint64_t cursor_hash(Cursor *cursor);
// Printable UTF-8 that fits.
void cursor_text(Cursor *cursor, char *buffer, size_t size);
Span cursor_binary(Cursor *cursor);
