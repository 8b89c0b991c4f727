// msgpack-c's arena, which is all that the parser needs of it beyond its headers.
#include <msgpack.h>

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
