// An LRU cache that is bounded in bytes. Each entry is found by a range of frames, and those of one
// kind and owner do not overlap. Hold range_cache_lock for every other call, and for as long as an
// entry is in use.
#pragma once

#include <sys/queue.h>

#include "common/store/row_source.h"

typedef enum CacheKind {
    CACHE_EPISODE,
    CACHE_CHUNK,
    CACHE_ACTOR_ROWS,
    CACHE_KEYFRAME,
} CacheKind;

typedef struct CacheKey {
    CacheKind kind;
    int32_t owner;
    FrameRange range; // not empty
} CacheKey;

// The first member of what is cached.
typedef struct CacheEntry {
    CacheKey key;
    size_t bytes;
    void (*destroy)(struct CacheEntry *entry);
    TAILQ_ENTRY(CacheEntry) link;
} CacheEntry;

typedef struct CacheShare {
    size_t bytes;                     // of its entries, and of whatever else the cache's owner adds
    TAILQ_HEAD(, CacheEntry) entries; // least recently used first
} CacheShare;

// Each eviction is from the larger share. An open episode is small and slow to replace, and under
// shuffled reads a single list would lose it to the stream of rows.
typedef struct RangeCache {
    size_t max_bytes;
    CacheShare episodes, rows;
    void *tree;
} RangeCache;

// One lock serves all caches, so that a fork can wait for it.
void range_cache_lock(void);
void range_cache_unlock(void);

// Do not move it afterwards.
void range_cache_init(RangeCache *cache, size_t max_bytes);
void range_cache_free(RangeCache *cache);

// Any entry that overlaps the key, or NULL. It counts as used.
CacheEntry *range_cache_find(RangeCache *cache, CacheKey key);

// Takes the entry. It is destroyed at once if it overlaps another, or is larger than the cache.
void range_cache_add(RangeCache *cache, CacheEntry *entry);

// Hands the entry back to the caller.
void range_cache_remove(RangeCache *cache, CacheEntry *entry);

// Evicts entries until the shares are within the bound, or none is left.
void range_cache_trim(RangeCache *cache);
