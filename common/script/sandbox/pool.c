#include "common/script/sandbox/pool.h"

#include <assert.h>
#include <string.h>

#include "common/base/memory.h"

// AddressSanitizer can only watch blocks that come from malloc.
#ifdef __SANITIZE_ADDRESS__
#define POOLS_SMALL_BLOCKS false
#else
#define POOLS_SMALL_BLOCKS true
#endif

#define SMALL_CLASSES (POOL_SMALL_MAX_BYTES / POOL_GRAIN_BYTES)
#define LARGEST_BYTES (POOL_BYTES << (POOL_REGIONS_MAX - 1))

typedef struct SizeClass {
    size_t index, bytes;
} SizeClass;

static SizeClass class_of(size_t size)
{
    if (size <= POOL_SMALL_MAX_BYTES) {
        size_t grains = (size + POOL_GRAIN_BYTES - 1) / POOL_GRAIN_BYTES;
        return (SizeClass){grains, grains * POOL_GRAIN_BYTES};
    }
    size_t doublings = (size_t)(63 - __builtin_clzll((size - 1) / POOL_SMALL_MAX_BYTES));
    size_t base = (size_t)POOL_SMALL_MAX_BYTES << doublings, quarter = base / 4;
    size_t quarters = (size - base + quarter - 1) / quarter;
    return (SizeClass){SMALL_CLASSES + 4 * doublings + quarters, base + quarters * quarter};
}

static uint8_t *region_at(Pool *pool, int index)
{
    return index == 0 ? pool->first_region : pool->later_regions[index];
}

static bool is_in_regions(Pool *pool, const void *block)
{
    if (!pool->is_savable)
        return (uintptr_t)block - (uintptr_t)pool->first_region < POOL_BYTES;
    for (int i = 0; pool->malloc_blocks > 0 && i < POOL_REGIONS_MAX; i++)
        if ((uintptr_t)block - (uintptr_t)region_at(pool, i) < pool->use.used_bytes[i])
            return true;
    return pool->malloc_blocks == 0;
}

// Returns NULL if they have no room.
static void *take_from_regions(Pool *pool, SizeClass class)
{
    void *block = pool->use.free_blocks[class.index];
    if (block) {
        memcpy(&pool->use.free_blocks[class.index], block, sizeof block);
        return block;
    }
    for (int i = 0; i < (pool->is_savable ? POOL_REGIONS_MAX : 1); i++) {
        size_t *used_bytes = &pool->use.used_bytes[i];
        if (*used_bytes + class.bytes > POOL_BYTES << i)
            continue;
        if (!region_at(pool, i))
            pool->later_regions[i] = memory_resize(NULL, POOL_BYTES << i, 1);
        block = region_at(pool, i) + *used_bytes;
        *used_bytes += class.bytes;
        return block;
    }
    return NULL;
}

static void *allocate(Pool *pool, size_t size)
{
    bool is_pooled = pool->is_savable ? size <= LARGEST_BYTES
                                      : POOLS_SMALL_BLOCKS && size <= POOL_SMALL_MAX_BYTES;
    void *block = is_pooled ? take_from_regions(pool, class_of(size)) : NULL;
    if (block)
        return block;
    pool->malloc_blocks++;
    return memory_resize(NULL, size, 1);
}

void *pool_resize(Pool *pool, void *block, size_t old_size, size_t new_size)
{
    if (!block)
        return allocate(pool, new_size);
    if (!is_in_regions(pool, block))
        return memory_resize(block, new_size, 1);
    void *moved = memcpy(allocate(pool, new_size), block, MIN(old_size, new_size));
    pool_free(pool, block, old_size);
    return moved;
}

void pool_free(Pool *pool, void *block, size_t size)
{
    if (!block)
        return;
    if (is_in_regions(pool, block)) {
        void **list = &pool->use.free_blocks[class_of(size).index];
        memcpy(block, list, sizeof block);
        *list = block;
    } else {
        pool->malloc_blocks--;
        free(block);
    }
}

void pool_free_regions(Pool *pool, int first)
{
    for (int i = MAX(first, 1); i < POOL_REGIONS_MAX; i++) {
        free(pool->later_regions[i]);
        pool->later_regions[i] = NULL;
    }
}

PoolCopy *pool_save(Pool *pool)
{
    if (!pool->is_savable || pool->malloc_blocks > 0)
        return NULL;
    size_t size = 0;
    for (int i = 0; i < POOL_REGIONS_MAX; i++)
        size += pool->use.used_bytes[i];
    PoolCopy *copy = memory_resize(NULL, sizeof *copy + size, 1);
    *copy = (PoolCopy){pool->use, size};
    uint8_t *next = copy->bytes;
    for (int i = 0; i < POOL_REGIONS_MAX; i++) {
        if (pool->use.used_bytes[i] == 0)
            continue;
        next = mempcpy(next, region_at(pool, i), pool->use.used_bytes[i]);
        pool->saved_regions = MAX(pool->saved_regions, i + 1);
    }
    return copy;
}

void pool_restore(Pool *pool, const PoolCopy *copy)
{
    assert(pool->malloc_blocks == 0);
    pool->use = copy->use;
    const uint8_t *next = copy->bytes;
    for (int i = 0; i < POOL_REGIONS_MAX; i++) {
        if (pool->use.used_bytes[i] > 0)
            memcpy(region_at(pool, i), next, pool->use.used_bytes[i]);
        next += pool->use.used_bytes[i];
    }
}
