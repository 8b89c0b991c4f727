#include "common/codec/msgpack_io.h"

#include "common/base/text.h"

void wire_put_long_header(Bytes *out, unsigned lead_16, size_t length)
{
    if (length <= UINT16_MAX)
        wire_put_lead(out, lead_16, length, 2);
    else
        wire_put_lead(out, lead_16 + 1, length, 4);
}

void wire_put_map(Bytes *out, size_t count)
{
    if (count < 16)
        wire_put_lead(out, 0x80 | count, 0, 0);
    else
        wire_put_long_header(out, 0xde, count);
}

void wire_put_long_int(Bytes *out, int64_t value)
{
    if (value > 0)
        wire_put_hash(out, (uint64_t)value);
    else if (value >= INT8_MIN)
        wire_put_lead(out, 0xd0, (uint64_t)value, 1);
    else if (value >= INT16_MIN)
        wire_put_lead(out, 0xd1, (uint64_t)value, 2);
    else if (value >= INT32_MIN)
        wire_put_lead(out, 0xd2, (uint64_t)value, 4);
    else
        wire_put_lead(out, 0xd3, (uint64_t)value, 8);
}

void wire_put_hash(Bytes *out, uint64_t value)
{
    if (value <= INT8_MAX)
        wire_put_lead(out, (unsigned)value, 0, 0);
    else if (value <= UINT8_MAX)
        wire_put_lead(out, 0xcc, value, 1);
    else if (value <= UINT16_MAX)
        wire_put_lead(out, 0xcd, value, 2);
    else if (value <= UINT32_MAX)
        wire_put_lead(out, 0xce, value, 4);
    else
        wire_put_lead(out, 0xcf, value, 8);
}

void wire_put_text(Bytes *out, const char *text)
{
    size_t length = strlen(text);
    if (length < 32)
        wire_put_lead(out, 0xa0 | length, 0, 0);
    else if (length <= UINT8_MAX)
        wire_put_lead(out, 0xd9, length, 1);
    else
        wire_put_long_header(out, 0xda, length);
    bytes_append(out, text, length);
}

void wire_put_binary(Bytes *out, Span bytes)
{
    if (bytes.size <= UINT8_MAX)
        wire_put_lead(out, 0xc4, bytes.size, 1);
    else
        wire_put_long_header(out, 0xc5, bytes.size);
    bytes_append(out, bytes.data, bytes.size);
}

void wire_put_vec3(Bytes *out, Vec3 value)
{
    wire_put_double(out, value.x);
    wire_put_double(out, value.y);
    wire_put_double(out, value.z);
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

double wire_number_of(const msgpack_object *item, bool *failed)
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

static inline bool integer_of(const msgpack_object *item, int64_t *value)
{
    if (item->type == MSGPACK_OBJECT_POSITIVE_INTEGER ||
        item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        *value = item->via.i64;
        return item->type == MSGPACK_OBJECT_NEGATIVE_INTEGER || *value >= 0;
    }
    bool failed = false;
    double number = wire_number_of(item, &failed);
    if (failed || !(fabs(number) <= 0x1p53) || number != floor(number))
        return false;
    *value = (int64_t)number;
    return true;
}

int64_t wire_int_of(const msgpack_object *item, int64_t min, int64_t max, bool *failed)
{
    int64_t value;
    if (integer_of(item, &value) && value >= min && value <= max)
        return value;
    *failed = true;
    return 0;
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
