// Debian has no WebAssembly build of msgpack-c. Its packer and its unpacker's state machine are
// headers, and this supplies the rest: the arena, and the callbacks that build objects.
#include <msgpack.h>
#include <msgpack/unpack_define.h>

#include "common/base/memory.h"

struct msgpack_zone_chunk {
    msgpack_zone_chunk *older;
    max_align_t bytes[];
};

bool msgpack_zone_init(msgpack_zone *zone, size_t chunk_size)
{
    *zone = (msgpack_zone){.chunk_size = chunk_size};
    return true;
}

void *msgpack_zone_malloc_expand(msgpack_zone *zone, size_t size)
{
    size_t capacity = MAX(size, zone->chunk_size);
    msgpack_zone_chunk *chunk = memory_resize(NULL, sizeof *chunk + capacity, 1);
    chunk->older = zone->chunk_list.head;
    zone->chunk_list =
        (msgpack_zone_chunk_list){capacity - size, (char *)chunk->bytes + size, chunk};
    return chunk->bytes;
}

void msgpack_zone_destroy(msgpack_zone *zone)
{
    for (msgpack_zone_chunk *chunk = zone->chunk_list.head, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
}

typedef msgpack_zone *Zone;

static msgpack_object on_root(Zone *zone)
{
    (void)zone;
    return (msgpack_object){MSGPACK_OBJECT_NIL};
}

// Defines a callback that sets *out. `parameters` is in parentheses.
#define UNWRAP(...) __VA_ARGS__
#define CALLBACK(name, parameters, ...)                          \
    static int on_##name(UNWRAP parameters, msgpack_object *out) \
    {                                                            \
        (void)zone;                                              \
        *out = (msgpack_object){__VA_ARGS__};                    \
        return 0;                                                \
    }
#define INTEGER_CALLBACKS(bits)                                                                \
    CALLBACK(uint##bits, (Zone * zone, uint##bits##_t value), MSGPACK_OBJECT_POSITIVE_INTEGER, \
             {.u64 = value})                                                                   \
    CALLBACK(int##bits, (Zone * zone, int##bits##_t value),                                    \
             value < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER,    \
             {.i64 = value})
#define BYTES_PARAMETERS \
    (Zone * zone, __attribute__((unused)) const char *base, const char *data, unsigned size)

// clang-format off
INTEGER_CALLBACKS(8)
INTEGER_CALLBACKS(16)
INTEGER_CALLBACKS(32)
INTEGER_CALLBACKS(64)
CALLBACK(nil, (Zone *zone), MSGPACK_OBJECT_NIL)
CALLBACK(true, (Zone *zone), MSGPACK_OBJECT_BOOLEAN, {.boolean = true})
CALLBACK(false, (Zone *zone), MSGPACK_OBJECT_BOOLEAN, {.boolean = false})
CALLBACK(float, (Zone *zone, float value), MSGPACK_OBJECT_FLOAT32, {.f64 = value})
CALLBACK(double, (Zone *zone, double value), MSGPACK_OBJECT_FLOAT64, {.f64 = value})
CALLBACK(str, BYTES_PARAMETERS, MSGPACK_OBJECT_STR, {.str = {size, data}})
CALLBACK(bin, BYTES_PARAMETERS, MSGPACK_OBJECT_BIN, {.bin = {size, data}})
CALLBACK(ext, BYTES_PARAMETERS, MSGPACK_OBJECT_EXT, {.ext = {(int8_t)data[0], size - 1, data + 1}})
CALLBACK(array, (Zone *zone, unsigned count), MSGPACK_OBJECT_ARRAY,
         {.array = {0, msgpack_zone_malloc_no_align(*zone, count * sizeof(msgpack_object))}})
CALLBACK(map, (Zone *zone, unsigned count), MSGPACK_OBJECT_MAP,
         {.map = {0, msgpack_zone_malloc_no_align(*zone, count * sizeof(msgpack_object_kv))}})

static int on_array_item(Zone *zone, msgpack_object *array, msgpack_object item)
// clang-format on
{
    (void)zone;
    array->via.array.ptr[array->via.array.size++] = item;
    return 0;
}

static int on_map_item(Zone *zone, msgpack_object *map, msgpack_object key, msgpack_object value)
{
    (void)zone;
    map->via.map.ptr[map->via.map.size++] = (msgpack_object_kv){key, value};
    return 0;
}

#define msgpack_unpack_struct(name) struct unpacker##name
#define msgpack_unpack_func(type, name) static type unpacker##name
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_object msgpack_object
#define msgpack_unpack_user Zone
#include <msgpack/unpack_template.h>

msgpack_unpack_return msgpack_unpack(const char *data, size_t len, size_t *off,
                                     msgpack_zone *result_zone, msgpack_object *result)
{
    struct unpacker_context context = {.user = result_zone};
    size_t start = 0, *at = off ? off : &start;
    unpacker_init(&context);
    int status = unpacker_execute(&context, data, len, at);
    if (status <= 0)
        return status < 0 ? MSGPACK_UNPACK_PARSE_ERROR : MSGPACK_UNPACK_CONTINUE;
    *result = unpacker_data(&context);
    return *at < len ? MSGPACK_UNPACK_EXTRA_BYTES : MSGPACK_UNPACK_SUCCESS;
}
