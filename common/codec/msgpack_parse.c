#include "common/codec/msgpack_parse.h"

#include <endian.h>

#define DEPTH_MAX 32
#define ZONE_CHUNK_BYTES 8192

typedef struct Parser {
    const uint8_t *at, *end;
    size_t items_allowed; // each takes a byte at least, which bounds what headers can ask for
    msgpack_zone *zone;
    bool failed;
} Parser;

static void parse_values(Parser *parser, msgpack_object *values, size_t count, int depth);

// NULL if there are too few.
static inline const char *take_bytes(Parser *parser, size_t size)
{
    if (size > (size_t)(parser->end - parser->at)) {
        parser->failed = true;
        return NULL;
    }
    parser->at += size;
    return (const char *)parser->at - size;
}

static inline uint64_t take_unsigned(Parser *parser, size_t size)
{
    uint64_t big_endian = 0;
    const char *bytes = take_bytes(parser, size);
    if (bytes)
        memcpy(&big_endian, bytes, size);
    return be64toh(big_endian) >> (64 - 8 * size);
}

static inline void set_unsigned(msgpack_object *value, uint64_t number)
{
    value->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
    value->via.u64 = number;
}

static inline void set_signed(msgpack_object *value, int64_t number)
{
    value->type = number < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER;
    value->via.i64 = number;
}

static inline void parse_float(Parser *parser, msgpack_object *value)
{
    uint32_t bits = (uint32_t)take_unsigned(parser, sizeof bits);
    float number;
    memcpy(&number, &bits, sizeof number);
    value->type = MSGPACK_OBJECT_FLOAT32;
    value->via.f64 = number;
}

static inline void parse_double(Parser *parser, msgpack_object *value)
{
    uint64_t bits = take_unsigned(parser, sizeof bits);
    value->type = MSGPACK_OBJECT_FLOAT64;
    memcpy(&value->via.f64, &bits, sizeof bits);
}

static void parse_text(Parser *parser, msgpack_object *value, uint64_t size)
{
    value->type = MSGPACK_OBJECT_STR;
    value->via.str = (msgpack_object_str){(uint32_t)size, take_bytes(parser, size)};
}

static void parse_binary(Parser *parser, msgpack_object *value, uint64_t size)
{
    value->type = MSGPACK_OBJECT_BIN;
    value->via.bin = (msgpack_object_bin){(uint32_t)size, take_bytes(parser, size)};
}

static void parse_extension(Parser *parser, msgpack_object *value, uint64_t size)
{
    int8_t kind = (int8_t)take_unsigned(parser, 1);
    value->type = MSGPACK_OBJECT_EXT;
    value->via.ext = (msgpack_object_ext){kind, (uint32_t)size, take_bytes(parser, size)};
}

static inline msgpack_object *parse_items(Parser *parser, uint64_t count, int depth)
{
    parser->failed |= count > parser->items_allowed || depth == DEPTH_MAX;
    if (parser->failed || count == 0)
        return NULL;
    parser->items_allowed -= count;
    msgpack_object *items = msgpack_zone_malloc_no_align(parser->zone, count * sizeof *items);
    if (!items)
        abort();
    parse_values(parser, items, count, depth + 1);
    return items;
}

static void parse_array(Parser *parser, msgpack_object *value, uint64_t count, int depth)
{
    value->type = MSGPACK_OBJECT_ARRAY;
    value->via.array = (msgpack_object_array){(uint32_t)count, parse_items(parser, count, depth)};
}

_Static_assert(sizeof(msgpack_object_kv) == 2 * sizeof(msgpack_object), "a map is its items");

static void parse_map(Parser *parser, msgpack_object *value, uint64_t count, int depth)
{
    void *entries = parse_items(parser, 2 * count, depth);
    value->type = MSGPACK_OBJECT_MAP;
    value->via.map = (msgpack_object_map){(uint32_t)count, entries};
}

// The formats whose lead byte is from 0xc0 to 0xdf.
static inline void parse_tagged(Parser *parser, msgpack_object *value, unsigned lead, int depth)
{
    // clang-format off
    switch (lead) {
    case 0xc0: *value = (msgpack_object){.type = MSGPACK_OBJECT_NIL}; break;
    case 0xc2:
    case 0xc3: *value = (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = lead & 1}}; break;
    case 0xc4: parse_binary(parser, value, take_unsigned(parser, 1)); break;
    case 0xc5: parse_binary(parser, value, take_unsigned(parser, 2)); break;
    case 0xc6: parse_binary(parser, value, take_unsigned(parser, 4)); break;
    case 0xc7: parse_extension(parser, value, take_unsigned(parser, 1)); break;
    case 0xc8: parse_extension(parser, value, take_unsigned(parser, 2)); break;
    case 0xc9: parse_extension(parser, value, take_unsigned(parser, 4)); break;
    case 0xca: parse_float(parser, value); break;
    case 0xcb: parse_double(parser, value); break;
    case 0xcc: set_unsigned(value, take_unsigned(parser, 1)); break;
    case 0xcd: set_unsigned(value, take_unsigned(parser, 2)); break;
    case 0xce: set_unsigned(value, take_unsigned(parser, 4)); break;
    case 0xcf: set_unsigned(value, take_unsigned(parser, 8)); break;
    case 0xd0: set_signed(value, (int8_t)take_unsigned(parser, 1)); break;
    case 0xd1: set_signed(value, (int16_t)take_unsigned(parser, 2)); break;
    case 0xd2: set_signed(value, (int32_t)take_unsigned(parser, 4)); break;
    case 0xd3: set_signed(value, (int64_t)take_unsigned(parser, 8)); break;
    case 0xd4: case 0xd5: case 0xd6: case 0xd7:
    case 0xd8: parse_extension(parser, value, 1U << (lead - 0xd4)); break;
    case 0xd9: parse_text(parser, value, take_unsigned(parser, 1)); break;
    case 0xda: parse_text(parser, value, take_unsigned(parser, 2)); break;
    case 0xdb: parse_text(parser, value, take_unsigned(parser, 4)); break;
    case 0xdc: parse_array(parser, value, take_unsigned(parser, 2), depth); break;
    case 0xdd: parse_array(parser, value, take_unsigned(parser, 4), depth); break;
    case 0xde: parse_map(parser, value, take_unsigned(parser, 2), depth); break;
    case 0xdf: parse_map(parser, value, take_unsigned(parser, 4), depth); break;
    default: parser->failed = true;
    }
    // clang-format on
}

// Takes the numbers and flags that most of a message is made of, up to the first other value. It
// stays clear of the end, and so needs no other check.
static inline msgpack_object *parse_run(Parser *parser, msgpack_object *value,
                                        const msgpack_object *last)
{
    const uint8_t *at = parser->at, *end = parser->end;
    for (; value < last && end - at > (ptrdiff_t)sizeof(double); value++) {
        unsigned lead = *at;
        Parser number = {at + 1, at + 1 + sizeof(double)};
        if (lead == 0xcb)
            parse_double(&number, value);
        else if (lead < 0x80)
            set_unsigned(value, lead);
        else if (lead == 0xca)
            parse_float(&number, value);
        else if (lead == 0xc2 || lead == 0xc3)
            *value = (msgpack_object){MSGPACK_OBJECT_BOOLEAN, {.boolean = lead & 1}};
        else
            break;
        at = number.at;
    }
    parser->at = at;
    return value;
}

static void parse_values(Parser *parser, msgpack_object *values, size_t count, int depth)
{
    const msgpack_object *last = values + count;
    for (msgpack_object *value = values;
         !parser->failed && (value = parse_run(parser, value, last)) < last; value++) {
        unsigned lead = (unsigned)take_unsigned(parser, 1);
        if (lead < 0x80 || lead >= 0xe0)
            set_signed(value, (int8_t)lead);
        else if (lead >= 0xc0)
            parse_tagged(parser, value, lead, depth);
        else if (lead >= 0xa0)
            parse_text(parser, value, lead & 0x1f);
        else if (lead >= 0x90)
            parse_array(parser, value, lead & 0x0f, depth);
        else
            parse_map(parser, value, lead & 0x0f, depth);
    }
}

bool document_parse(Document *document, Span bytes, Error *error)
{
    if (bytes.size > 0) {
        if (!msgpack_zone_init(&document->zone, ZONE_CHUNK_BYTES))
            abort();
        Parser parser = {bytes.data, bytes.data + bytes.size, bytes.size, &document->zone};
        parse_values(&parser, &document->data, 1, 0);
        if (!parser.failed && parser.at == parser.end)
            return true;
        document_free(document);
    }
    return error_input(error, "the bytes are not one whole MessagePack value");
}

void document_free(Document *document)
{
    msgpack_zone_destroy(&document->zone);
}
