// libFuzzer's entry points. Its own mutations seldom leave MessagePack or JSON well formed, so half
// of the time one value is changed instead: most often a number, to one at the edge of some range.
#include <ctype.h>
#include <math.h>

#include "common/base/random.h"
#include "common/codec/msgpack_io.h"
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((Span){data, size});
    return 0;
}

static size_t below(Random *random, size_t count)
{
    return random_next(random) % count;
}

static double edge_number(Random *random)
{
    static const double ODD[] = {0,     1,    2,   3,   0.5,  5e-324, 1e-300,
                                 1e-40, 1e-9, 360, 1e7, 1e30, 1e308};
    static const int POWERS[] = {3, 4, 6, 7, 8, 10, 12, 14, 16, 30, 31, 31, 32, 53, 63};
    double number = ODD[below(random, COUNT_OF(ODD))];
    if (random_chance(random, 0.5)) {
        number = ldexp(1, POWERS[below(random, COUNT_OF(POWERS))]);
        number -= (double)below(random, 2);
        number -= random_chance(random, 0.2) ? 128 : 0;
    }
    return random_chance(random, 0.25) ? -number : number;
}

static bool is_whole(double number)
{
    return number == floor(number) && fabs(number) < 0x1p63;
}

// MessagePack

static bool mutate_document(Span bytes, Random *random, Bytes *out);

static msgpack_object *child_of(const msgpack_object *value, Random *random)
{
    if (value->type == MSGPACK_OBJECT_ARRAY && value->via.array.size > 0)
        return &value->via.array.ptr[below(random, value->via.array.size)];
    if (value->type == MSGPACK_OBJECT_MAP && value->via.map.size > 0)
        return &value->via.map.ptr[below(random, value->via.map.size)].val;
    return NULL;
}

// `inner` takes the new bytes of a binary value that is itself a document, as a scene is.
static void mutate_value(msgpack_object *value, Random *random, Bytes *inner)
{
    msgpack_object *child = child_of(value, random);
    double number = edge_number(random);
    if (child && random_chance(random, 0.94)) {
        mutate_value(child, random, inner);
    } else if (child && random_chance(random, 0.5)) {
        *child = *child_of(value, random);
    } else if (child && value->type == MSGPACK_OBJECT_ARRAY) {
        value->via.array.size = (uint32_t)below(random, value->via.array.size);
    } else if (value->type == MSGPACK_OBJECT_BIN &&
               mutate_document((Span){(const uint8_t *)value->via.bin.ptr, value->via.bin.size},
                               random, inner)) {
        value->via.bin = (msgpack_object_bin){(uint32_t)inner->count, (char *)inner->items};
    } else if (value->type == MSGPACK_OBJECT_BOOLEAN) {
        value->via.boolean = !value->via.boolean;
    } else if (value->type == MSGPACK_OBJECT_STR && random_chance(random, 0.8)) {
        value->via.str.size = (uint32_t)below(random, value->via.str.size + 1);
    } else if (is_whole(number)) {
        *value = (msgpack_object){MSGPACK_OBJECT_NEGATIVE_INTEGER, {.i64 = (int64_t)number}};
    } else {
        *value = (msgpack_object){MSGPACK_OBJECT_FLOAT64, {.f64 = number}};
    }
}

static int append(void *out, const char *bytes, size_t size)
{
    bytes_append(out, bytes, size);
    return 0;
}

static bool mutate_document(Span bytes, Random *random, Bytes *out)
{
    Document document;
    if (!document_parse(&document, bytes, &(Error){0}))
        return false;
    Bytes inner = {0};
    mutate_value(&document.data, random, &inner);
    msgpack_pack_object(&(msgpack_packer){out, append}, document.data);
    array_free(&inner);
    document_free(&document);
    return true;
}

// Text

static bool mutate_text(Span text, Random *random, Bytes *out)
{
    if (text.size == 0 || memchr(text.data, '\0', text.size))
        return false;
    size_t start = below(random, text.size);
    while (start < text.size && !isdigit(text.data[start]))
        start++;
    size_t end = start;
    while (end < text.size && strchr("0123456789.e-", text.data[end]))
        end++;
    while (start > 0 && strchr("0123456789.-", text.data[start - 1]))
        start--;
    double number = edge_number(random);
    bytes_append(out, text.data, start);
    bytes_format(out, is_whole(number) ? "%.0f" : "%g", number);
    bytes_append(out, text.data + end, text.size - end);
    return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    Random random = random_seeded(seed, 0);
    if (size == 0 || random_chance(&random, 0.5))
        return LLVMFuzzerMutate(data, size, max_size);
    size_t chosen = below(&random, size);
    Bytes out = {0};
    bool changed = false;
    for (Span rest = {data, size}, part; fuzz_next_part(&rest, &part);) {
        bool is_chosen = !changed && size - rest.size > chosen;
        if (is_chosen && (mutate_document(part, &random, &out) || mutate_text(part, &random, &out)))
            changed = true;
        else
            bytes_append(&out, part.data, part.size);
        if (rest.size > 0)
            bytes_append_text(&out, FUZZ_MARK);
    }
    if (changed && out.count > 0 && out.count <= max_size)
        memcpy(data, out.items, size = out.count);
    else
        size = LLVMFuzzerMutate(data, size, max_size);
    array_free(&out);
    return size;
}
