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
    TAILQ_INIT(&cache->episodes.entries);
    TAILQ_INIT(&cache->rows.entries);
}

static CacheShare *share_of(RangeCache *cache, const CacheEntry *entry)
{
    return entry->key.kind == CACHE_EPISODE ? &cache->episodes : &cache->rows;
}

static void evict_oldest(RangeCache *cache)
{
    CacheEntry *episode = TAILQ_FIRST(&cache->episodes.entries);
    CacheEntry *rows = TAILQ_FIRST(&cache->rows.entries);
    CacheEntry *oldest =
        !rows || (episode && cache->episodes.bytes > cache->rows.bytes) ? episode : rows;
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
    CacheShare *share = share_of(cache, *node);
    TAILQ_REMOVE(&share->entries, *node, link);
    TAILQ_INSERT_TAIL(&share->entries, *node, link);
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
    CacheShare *share = share_of(cache, entry);
    TAILQ_INSERT_TAIL(&share->entries, entry, link);
    share->bytes += entry->bytes + ENTRY_OVERHEAD_BYTES;
    range_cache_trim(cache);
}

void range_cache_remove(RangeCache *cache, CacheEntry *entry)
{
    tdelete(entry, &cache->tree, compare_keys);
    CacheShare *share = share_of(cache, entry);
    TAILQ_REMOVE(&share->entries, entry, link);
    share->bytes -= entry->bytes + ENTRY_OVERHEAD_BYTES;
}

void range_cache_trim(RangeCache *cache)
{
    while (cache->episodes.bytes + cache->rows.bytes > cache->max_bytes && cache->tree)
        evict_oldest(cache);
}
