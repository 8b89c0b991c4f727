// A pool allocator for one Lua state. Most live only while a world is built, and spend much of that
// time allocating. So their first small blocks come from one region, and only the rest from malloc.
//
// A savable pool is an arena: it takes blocks of every size from more regions, so that a copy of
// those is a copy of the whole Lua heap. A copy goes back to the addresses that it came from.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Of the first region. Each further one is twice as large, which makes 64 MiB in all.
#define POOL_BYTES ((size_t)32 * 1024)
#define POOL_REGIONS_MAX 11
#define POOL_GRAIN_BYTES 16
#define POOL_SMALL_MAX_BYTES 512
// One for each grain of a small block, and then four for each doubling.
#define POOL_SIZE_CLASSES (POOL_SMALL_MAX_BYTES / POOL_GRAIN_BYTES + 1 + 4 * 16)

typedef struct PoolUse {
    void *free_blocks[POOL_SIZE_CLASSES]; // each linking the next
    size_t used_bytes[POOL_REGIONS_MAX];
} PoolUse;

// A zeroed one is ready. Set `is_savable` before the first block.
typedef struct Pool {
    bool is_savable;
    size_t malloc_blocks;
    int saved_regions; // that copies may go back to
    PoolUse use;
    uint8_t *later_regions[POOL_REGIONS_MAX]; // from index 1; NULL until it is needed
    _Alignas(POOL_GRAIN_BYTES) uint8_t first_region[POOL_BYTES];
} Pool;

// As realloc, for a size above 0. It aborts if memory runs out.
void *pool_resize(Pool *pool, void *block, size_t old_size, size_t new_size);
// The block may be NULL.
void pool_free(Pool *pool, void *block, size_t size);
// Frees the regions from that index on. Afterwards the pool can only be restored.
void pool_free_regions(Pool *pool, int first);

typedef struct PoolCopy {
    PoolUse use;
    size_t size;
    uint8_t bytes[];
} PoolCopy;

// Returns NULL unless the pool is savable and its regions hold every block. Release with free().
PoolCopy *pool_save(Pool *pool);
// The pool is the one that was saved, and has no block from malloc.
void pool_restore(Pool *pool, const PoolCopy *copy);
