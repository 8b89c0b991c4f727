#include "client/dataset/binding/range_cache.h"

#include <pthread.h>
#include <search.h>

// The tree's node, and the allocator's headers.
#define ENTRY_OVERHEAD_BYTES 128

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void range_cache_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void range_cache_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void lock_across_forks(void)
{
    pthread_atfork(range_cache_lock, range_cache_unlock, range_cache_unlock);
}

// Ranges that overlap are equal.
static int compare_keys(const void *first, const void *second)
{
    const CacheKey *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    return (a->range.first >= b->range.end) - (a->range.end <= b->range.first);
}

void range_cache_init(RangeCache *cache, size_t max_bytes)
{
    *cache = (RangeCache){max_bytes};
    TAILQ_INIT(&cache->entries);
}

static void evict_oldest(RangeCache *cache)
{
    CacheEntry *oldest = TAILQ_FIRST(&cache->entries);
    range_cache_remove(cache, oldest);
    oldest->destroy(oldest);
}

void range_cache_free(RangeCache *cache)
{
    while (cache->tree)
        evict_oldest(cache);
}

CacheEntry *range_cache_find(RangeCache *cache, CacheKey key)
{
    CacheEntry **node = tfind(&key, &cache->tree, compare_keys);
    if (!node)
        return NULL;
    TAILQ_REMOVE(&cache->entries, *node, link);
    TAILQ_INSERT_TAIL(&cache->entries, *node, link);
    return *node;
}

void range_cache_add(RangeCache *cache, CacheEntry *entry)
{
    CacheEntry **node =
        entry->bytes <= cache->max_bytes ? tsearch(entry, &cache->tree, compare_keys) : NULL;
    if (!node || *node != entry) {
        entry->destroy(entry);
        return;
    }
    TAILQ_INSERT_TAIL(&cache->entries, entry, link);
    cache->bytes += entry->bytes + ENTRY_OVERHEAD_BYTES;
    range_cache_trim(cache);
}

void range_cache_remove(RangeCache *cache, CacheEntry *entry)
{
    tdelete(entry, &cache->tree, compare_keys);
    TAILQ_REMOVE(&cache->entries, entry, link);
    cache->bytes -= entry->bytes + ENTRY_OVERHEAD_BYTES;
}

void range_cache_trim(RangeCache *cache)
{
    while (cache->bytes > cache->max_bytes && cache->tree)
        evict_oldest(cache);
}
