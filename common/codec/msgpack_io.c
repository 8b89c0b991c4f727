#include "common/codec/msgpack_io.h"

#include <errno.h>

#include <msgpack/unpack_define.h>

#include "common/base/text.h"

#define ZONE_CHUNK_BYTES 8192
#define DEPTH_MAX 32
_Static_assert(DEPTH_MAX == MSGPACK_EMBED_STACK_SIZE,
               "docs/reference/limits.md gives the library's limit");

void wire_put_map(Bytes *out, size_t count)
{
    msgpack_pack_map(WIRE_PACKER(out), count);
}

void wire_put_hash(Bytes *out, uint64_t value)
{
    msgpack_pack_uint64(WIRE_PACKER(out), value);
}

void wire_put_text(Bytes *out, const char *text)
{
    size_t length = strlen(text);
    msgpack_pack_str(WIRE_PACKER(out), length);
    msgpack_pack_str_body(WIRE_PACKER(out), text, length);
}

void wire_put_binary(Bytes *out, Span bytes)
{
    msgpack_pack_bin(WIRE_PACKER(out), bytes.size);
    msgpack_pack_bin_body(WIRE_PACKER(out), bytes.data, bytes.size);
}

void wire_put_vec3(Bytes *out, Vec3 value)
{
    wire_put_double(out, value.x);
    wire_put_double(out, value.y);
    wire_put_double(out, value.z);
}

// What follows each lead byte from 0xc0 to 0xdf.
static const struct Format {
    uint8_t fixed_bytes, length_bytes;
    uint8_t values_per_length; // 0 if the length counts bytes
} FORMATS[32] = {
    // clang-format off
    [0x04] = {0, 1}, {0, 2}, {0, 4},            // bin
    {1, 1}, {1, 2}, {1, 4},                     // ext
    {4}, {8},                                   // float
    {1}, {2}, {4}, {8}, {1}, {2}, {4}, {8},     // uint, int
    {2}, {3}, {5}, {9}, {17},                   // fixext
    {0, 1}, {0, 2}, {0, 4},                     // str
    {0, 2, 1}, {0, 4, 1}, {0, 2, 2}, {0, 4, 2}, // array, map
    // clang-format on
};

// Whether the declared lengths add up to exactly the bytes present. msgpack-c allocates whatever a
// header declares, so without this five bytes could ask for 128 GiB.
static bool lengths_match(Span bytes)
{
    uint64_t at = 0, values_due = 1;
    for (; values_due > 0 && at + values_due <= bytes.size; values_due--) {
        unsigned lead = bytes.data[at++];
        if (lead == 0xcb) { // a double, the commonest value
            at += sizeof(double);
        } else if (lead >= 0xc0 && lead < 0xe0) {
            struct Format format = FORMATS[lead - 0xc0];
            uint64_t length = 0;
            if (at + format.length_bytes > bytes.size)
                return false;
            for (int i = 0; i < format.length_bytes; i++)
                length = length << 8 | bytes.data[at++];
            values_due += length * format.values_per_length;
            at += format.fixed_bytes + (format.values_per_length ? 0 : length);
        } else if (lead >= 0xa0 && lead < 0xc0) { // fixstr
            at += lead & 0x1f;
        } else if (lead >= 0x80 && lead < 0xa0) { // fixmap, fixarray
            values_due += (uint64_t)(lead & 0x0f) * (lead < 0x90 ? 2 : 1);
        }
    }
    return values_due == 0 && at == bytes.size;
}

bool document_parse(Document *document, Span bytes, Error *error)
{
    if (lengths_match(bytes)) {
        if (!msgpack_zone_init(&document->zone, ZONE_CHUNK_BYTES))
            memory_exhausted();
        errno = 0;
        if (msgpack_unpack((const char *)bytes.data, bytes.size, NULL, &document->zone,
                           &document->data) == MSGPACK_UNPACK_SUCCESS)
            return true;
        // Its own status for that also stands for nesting that is too deep.
        if (errno == ENOMEM)
            memory_note_shortage();
        document_free(document);
    }
    return error_input(error, "the bytes are not one whole MessagePack value");
}

void document_free(Document *document)
{
    msgpack_zone_destroy(&document->zone);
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
