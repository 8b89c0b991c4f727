// A pool allocator for one Lua state. Most live only while a world is built, and spend much of that
// time allocating. So their first small blocks come from one region, and only the rest from malloc.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define POOL_BYTES (32 * 1024)
#define POOL_GRAIN_BYTES 16
#define POOL_BLOCK_MAX_BYTES 512

// A zeroed one is ready, and it needs no freeing once its blocks have been freed.
typedef struct Pool {
    void
        *free_blocks[POOL_BLOCK_MAX_BYTES / POOL_GRAIN_BYTES + 1]; // by size, each linking the next
    size_t used_bytes;
    _Alignas(POOL_GRAIN_BYTES) uint8_t region[POOL_BYTES];
} Pool;

// As realloc, for a size above 0. It aborts if memory runs out.
void *pool_resize(Pool *pool, void *block, size_t old_size, size_t new_size);
// The block may be NULL.
void pool_free(Pool *pool, void *block, size_t size);
