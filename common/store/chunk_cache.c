#include "common/store/chunk_cache.h"

#include "common/base/text.h"
#include "common/store/episode_rows.h"

#define CHUNKS_MAX 8
// No further chunk is cached once it has this many events, whose data may be large.
#define EVENTS_MAX 4096

typedef struct ChunkCache {
    RowSource source;
    RowSource *inner;
    RowBatch chunks[CHUNKS_MAX];
    int32_t count;
} ChunkCache;

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    const ChunkCache *cache = (ChunkCache *)source;
    if (index >= cache->count)
        return cache->inner->ops->read_chunk(cache->inner, index, range, rows, error);
    const RowBatch *chunk = &cache->chunks[index];
    array_for_each (frame, &chunk->frames)
        array_push(&rows->frames, *frame);
    array_for_each (capture, &chunk->captures)
        array_push(&rows->captures, *capture);
    array_for_each (event, &chunk->events) {
        EventRow copy = *event;
        copy.data = event->data ? text_duplicate(event->data) : NULL;
        array_push(&rows->events, copy);
    }
    return true;
}

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    RowSource *inner = ((ChunkCache *)source)->inner;
    return inner->ops->read_match(inner, tables, range, rows, error);
}

static bool read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error)
{
    RowSource *inner = ((ChunkCache *)source)->inner;
    return !inner->ops->read_keyframe ||
           inner->ops->read_keyframe(inner, world_frame, keyframe, error);
}

static void close_cache(RowSource *source)
{
    ChunkCache *cache = (ChunkCache *)source;
    cache->inner->ops->close(cache->inner);
    for (size_t i = 0; i < CHUNKS_MAX; i++)
        row_batch_free(&cache->chunks[i]);
    free(cache);
}

static size_t held_bytes(RowSource *source)
{
    const ChunkCache *cache = (ChunkCache *)source;
    RowSource *inner = cache->inner;
    size_t bytes = sizeof *cache + (inner->ops->held_bytes ? inner->ops->held_bytes(inner) : 0);
    for (int32_t i = 0; i < cache->count; i++)
        bytes += row_batch_bytes(&cache->chunks[i]);
    return bytes;
}

void episode_cache_first_chunks(Episode *episode)
{
    static const RowSourceOps OPS = {read_chunk, read_match, read_keyframe, close_cache,
                                     held_bytes};
    if (!episode->source)
        return;
    ChunkCache *cache = memory_new(1, sizeof *cache);
    *cache = (ChunkCache){{&OPS}, episode->source};
    size_t events = 0;
    while (cache->count < MIN(episode_chunk_count(episode), CHUNKS_MAX) && events < EVENTS_MAX &&
           episode_read_chunk(episode, cache->count, &cache->chunks[cache->count], &(Error){0}))
        events += cache->chunks[cache->count++].events.count;
    episode->source = &cache->source;
}
