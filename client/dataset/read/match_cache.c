#include "client/dataset/read/match_cache.h"

#include <pthread.h>

#include "common/base/text.h"
#include "common/store/episode_rows.h"

// Episodes come in order of their start, so those of one match are near each other.
#define ENTRIES_MAX 256

typedef struct Entry {
    char match_id[ID_SIZE];
    Sha256Text scene_hash;
    size_t asset_count; // a match only ever gains assets, so the count identifies the set
    MatchSummary summary;
} Entry;

struct MatchCache {
    pthread_mutex_t mutex;
    Array(Entry) entries;
    size_t evictions;
};

MatchCache *match_cache_create(void)
{
    MatchCache *cache = memory_new(1, sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    return cache;
}

void match_cache_destroy(MatchCache *cache)
{
    if (!cache)
        return;
    pthread_mutex_destroy(&cache->mutex);
    array_free(&cache->entries);
    free(cache);
}

static Entry *find_entry(MatchCache *cache, const Episode *episode)
{
    array_for_each (entry, &cache->entries)
        if (text_equal(entry->match_id, episode->row.match_id) &&
            text_equal(entry->scene_hash.text, episode->row.scene_hash) &&
            entry->asset_count == episode->assets.count)
            return entry;
    return NULL;
}

bool match_cache_find(MatchCache *cache, const Episode *episode, MatchSummary *summary)
{
    if (!cache)
        return false;
    pthread_mutex_lock(&cache->mutex);
    const Entry *entry = find_entry(cache, episode);
    bool covers = entry && entry->summary.end_world_frame >= episode_match_range(episode).end;
    if (covers)
        *summary = entry->summary;
    pthread_mutex_unlock(&cache->mutex);
    return covers;
}

void match_cache_add(MatchCache *cache, const Episode *episode, const MatchSummary *summary)
{
    if (!cache)
        return;
    Entry added = {.asset_count = episode->assets.count, .summary = *summary};
    TEXT_COPY(added.match_id, episode->row.match_id);
    TEXT_COPY(added.scene_hash.text, episode->row.scene_hash);

    pthread_mutex_lock(&cache->mutex);
    Entry *entry = find_entry(cache, episode);
    if (!entry && cache->entries.count < ENTRIES_MAX)
        array_push(&cache->entries, added);
    else if (!entry)
        cache->entries.items[cache->evictions++ % ENTRIES_MAX] = added;
    else if (entry->summary.end_world_frame < summary->end_world_frame)
        *entry = added;
    pthread_mutex_unlock(&cache->mutex);
}
