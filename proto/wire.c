#include "proto/wire.h"

#include "common/base/text.h"

static int append(void *out, const char *data, size_t size)
{
    bytes_append(out, data, size);
    return 0;
}

#define PACKER(out) (&(msgpack_packer){out, append})

void wire_put_array(Bytes *out, size_t count)
{
    msgpack_pack_array(PACKER(out), count);
}

void wire_put_map(Bytes *out, size_t count)
{
    msgpack_pack_map(PACKER(out), count);
}

void wire_put_bool(Bytes *out, bool value)
{
    (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(out));
}

void wire_put_int(Bytes *out, int64_t value)
{
    msgpack_pack_int64(PACKER(out), value);
}

void wire_put_hash(Bytes *out, uint64_t value)
{
    msgpack_pack_uint64(PACKER(out), value);
}

void wire_put_float(Bytes *out, float value)
{
    msgpack_pack_float(PACKER(out), value);
}

void wire_put_double(Bytes *out, double value)
{
    msgpack_pack_double(PACKER(out), value);
}

void wire_put_text(Bytes *out, const char *text)
{
    msgpack_pack_str_with_body(PACKER(out), text, strlen(text));
}

void wire_put_binary(Bytes *out, Span bytes)
{
    msgpack_pack_bin_with_body(PACKER(out), bytes.data, bytes.size);
}

void wire_put_vec3(Bytes *out, Vec3 value)
{
    wire_put_double(out, value.x);
    wire_put_double(out, value.y);
    wire_put_double(out, value.z);
}

Cursor cursor_over(const msgpack_object *array, bool *failed)
{
    if (array->type == MSGPACK_OBJECT_ARRAY)
        return (Cursor){array->via.array.ptr, array->via.array.size, failed};
    *failed = true;
    return (Cursor){.failed = failed};
}

Cursor cursor_at_key(const msgpack_object *map, const char *key, bool *failed)
{
    size_t length = strlen(key);
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *entry = &map->via.map.ptr[i];
        if (entry->key.type == MSGPACK_OBJECT_STR && entry->key.via.str.size == length &&
            memcmp(entry->key.via.str.ptr, key, length) == 0)
            return (Cursor){&entry->val, 1, failed};
    }
    return (Cursor){.failed = failed};
}

const msgpack_object *cursor_any(Cursor *cursor)
{
    static const msgpack_object NIL = {.type = MSGPACK_OBJECT_NIL};
    if (cursor->remaining == 0) {
        *cursor->failed = true;
        return &NIL;
    }
    cursor->remaining--;
    return cursor->next++;
}

Cursor cursor_array(Cursor *cursor)
{
    return cursor_over(cursor_any(cursor), cursor->failed);
}

static double number_of(const msgpack_object *item, bool *failed)
{
    if (item->type == MSGPACK_OBJECT_FLOAT64 || item->type == MSGPACK_OBJECT_FLOAT32)
        return item->via.f64;
    if (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return (double)item->via.u64;
    if (item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return (double)item->via.i64;
    *failed = true;
    return 0;
}

double cursor_number(Cursor *cursor)
{
    return number_of(cursor_any(cursor), cursor->failed);
}

double cursor_finite(Cursor *cursor)
{
    double number = cursor_number(cursor);
    if (isfinite(number))
        return number;
    *cursor->failed = true;
    return 0;
}

Vec3 cursor_vec3(Cursor *cursor)
{
    Vec3 value;
    value.x = cursor_finite(cursor);
    value.y = cursor_finite(cursor);
    value.z = cursor_finite(cursor);
    return value;
}

static bool integer_of(const msgpack_object *item, int64_t *value)
{
    if (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER ||
        item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        *value = item->via.i64;
        return item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER || *value >= 0;
    }
    bool failed = false;
    double number = number_of(item, &failed);
    if (failed || !(fabs(number) <= 0x1p53) || number != floor(number))
        return false;
    *value = (int64_t)number;
    return true;
}

int64_t cursor_int(Cursor *cursor, int64_t min, int64_t max)
{
    int64_t value;
    if (integer_of(cursor_any(cursor), &value) && value >= min && value <= max)
        return value;
    *cursor->failed = true;
    return 0;
}

bool cursor_bool(Cursor *cursor)
{
    if (cursor->remaining > 0 && cursor->next->type == MSGPACK_OBJECT_BOOLEAN)
        return cursor_any(cursor)->via.boolean;
    return cursor_int(cursor, 0, 1);
}

uint64_t cursor_hash(Cursor *cursor)
{
    if (cursor->remaining > 0 && cursor->next->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        return cursor_any(cursor)->via.u64;
    return (uint64_t)cursor_int(cursor, 0, INT64_MAX);
}

void cursor_text(Cursor *cursor, char *buffer, size_t size)
{
    const msgpack_object *item = cursor_any(cursor);
    const msgpack_object_str *text = &item->via.str;
    buffer[0] = '\0';
    if (item->type != MSGPACK_OBJECT_STR || text->size >= size ||
        !text_is_printable(text->ptr, text->size)) {
        *cursor->failed = true;
    } else if (text->size > 0) {
        memcpy(buffer, text->ptr, text->size);
        buffer[text->size] = '\0';
    }
}

Span cursor_binary(Cursor *cursor)
{
    const msgpack_object *item = cursor_any(cursor);
    if (item->type == MSGPACK_OBJECT_BIN)
        return (Span){(const uint8_t *)item->via.bin.ptr, item->via.bin.size};
    *cursor->failed = true;
    return (Span){0};
}
