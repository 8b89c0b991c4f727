// A RowSource that keeps another's rows in a RangeCache, and checks each chunk of frames as it
// comes in. Unlike other sources, it serves one thread at a time.
#pragma once

#include "client/dataset/binding/range_cache.h"
#include "client/dataset/read/loaded_episode.h"

typedef struct CachedRows {
    RowSource source;
    RowSource *inner; // owned
    RangeCache *cache;
    LoadedEpisode *loaded;
    int32_t episode_owner, match_owner; // in the cache's keys
    bool hides_captures;

    bool is_in_check_rows; // which checks each chunk itself, and needs its captures
    int32_t chunks_loaded; // the cache misses; the owner may reset it
} CachedRows;

// Puts it between `rows->loaded` and that episode's source. Neither may move afterwards.
void cached_rows_attach(CachedRows *rows);
