#include "common/script/sandbox/pool.h"

#include <stdbool.h>
#include <string.h>

#include "common/base/memory.h"

// AddressSanitizer can only watch blocks that come from malloc.
#ifdef __SANITIZE_ADDRESS__
#define USABLE_BYTES 0
#else
#define USABLE_BYTES POOL_BYTES
#endif

static size_t grains_of(size_t size)
{
    return (size + POOL_GRAIN_BYTES - 1) / POOL_GRAIN_BYTES;
}

static bool is_in_region(const Pool *pool, const void *block)
{
    return (uintptr_t)block - (uintptr_t)pool->region < POOL_BYTES;
}

static void *allocate(Pool *pool, size_t size)
{
    if (size > POOL_BLOCK_MAX_BYTES)
        return memory_resize(NULL, size, 1);
    size_t grains = grains_of(size);
    void *block = pool->free_blocks[grains];
    if (block) {
        memcpy(&pool->free_blocks[grains], block, sizeof block);
        return block;
    }
    if (pool->used_bytes + grains * POOL_GRAIN_BYTES > USABLE_BYTES)
        return memory_resize(NULL, size, 1);
    block = pool->region + pool->used_bytes;
    pool->used_bytes += grains * POOL_GRAIN_BYTES;
    return block;
}

void *pool_resize(Pool *pool, void *block, size_t old_size, size_t new_size)
{
    if (!block)
        return allocate(pool, new_size);
    if (!is_in_region(pool, block))
        return memory_resize(block, new_size, 1);
    void *moved = memcpy(allocate(pool, new_size), block, MIN(old_size, new_size));
    pool_free(pool, block, old_size);
    return moved;
}

void pool_free(Pool *pool, void *block, size_t size)
{
    if (is_in_region(pool, block)) {
        memcpy(block, &pool->free_blocks[grains_of(size)], sizeof block);
        pool->free_blocks[grains_of(size)] = block;
    } else {
        free(block);
    }
}
