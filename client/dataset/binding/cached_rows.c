#include "client/dataset/binding/cached_rows.h"

#include "client/dataset/check/check.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/store/episode_rows.h"

static void destroy_entry(CacheEntry *entry)
{
    free(entry);
}

// Each entry is one allocation, so that its size is known and the heap does not fragment much.
static void *entry_create(CacheKey key, size_t bytes)
{
    CacheEntry *entry = memory_resize(NULL, bytes, 1);
    *entry = (CacheEntry){key, bytes, destroy_entry};
    return entry;
}

static void add_entry(const CachedRows *cached, CacheEntry *entry)
{
    range_cache_lock();
    range_cache_add(cached->cache, entry);
    range_cache_unlock();
}

static CacheEntry *find_at(const CachedRows *cached, CacheKind kind, int32_t owner, int32_t frame)
{
    return range_cache_find(cached->cache, (CacheKey){kind, owner, {frame, frame + 1}});
}

// Frames, events and captures

typedef struct ChunkEntry {
    CacheEntry entry;
    uint64_t images_stamp;
    size_t frame_count, event_count, capture_count;
    uint8_t data[]; // those rows, and then the text of each event's data
} ChunkEntry;

// Changes when the episode is redrawn, which replaces its captures.
static uint64_t images_stamp(const EpisodeRow *row)
{
    int64_t facts[] = {row->setup.capture.width, row->setup.capture.height,
                       row->setup.capture.every, row->capture_dropped, row->image_bytes};
    return hash_bytes(facts, sizeof facts, 0);
}

#define ROWS_BYTES(rows) ((rows)->count * sizeof *(rows)->items)
#define PUT_ROWS(next, rows) \
    ((rows)->count ? mempcpy(next, (rows)->items, ROWS_BYTES(rows)) : (void *)(next))
#define GET_ROWS(next, rows, row_count)                    \
    do {                                                   \
        array_reserve(rows, row_count);                    \
        (rows)->count = (row_count);                       \
        if ((rows)->count > 0)                             \
            memcpy((rows)->items, next, ROWS_BYTES(rows)); \
        (next) += ROWS_BYTES(rows);                        \
    } while (0)

static CacheEntry *pack_chunk(CacheKey key, uint64_t stamp, const RowBatch *rows)
{
    size_t bytes = sizeof(ChunkEntry) + ROWS_BYTES(&rows->frames) + ROWS_BYTES(&rows->events) +
                   ROWS_BYTES(&rows->captures);
    array_for_each (event, &rows->events)
        bytes += strlen(event->data) + 1;
    ChunkEntry *chunk = entry_create(key, bytes);
    *chunk = (ChunkEntry){chunk->entry, stamp, rows->frames.count, rows->events.count,
                          rows->captures.count};
    char *next = PUT_ROWS(chunk->data, &rows->frames);
    next = PUT_ROWS(next, &rows->events);
    next = PUT_ROWS(next, &rows->captures);
    array_for_each (event, &rows->events)
        next = stpcpy(next, event->data) + 1;
    return &chunk->entry;
}

static void unpack_chunk(const ChunkEntry *chunk, RowBatch *rows)
{
    const char *next = (const char *)chunk->data;
    GET_ROWS(next, &rows->frames, chunk->frame_count);
    GET_ROWS(next, &rows->events, chunk->event_count);
    GET_ROWS(next, &rows->captures, chunk->capture_count);
    array_for_each (event, &rows->events) {
        event->data = text_duplicate(next);
        next += strlen(next) + 1;
    }
}

static bool find_chunk(const CachedRows *cached, CacheKey key, uint64_t stamp, RowBatch *rows)
{
    range_cache_lock();
    ChunkEntry *chunk = (ChunkEntry *)range_cache_find(cached->cache, key);
    bool found = chunk && chunk->images_stamp == stamp;
    if (found) {
        unpack_chunk(chunk, rows);
    } else if (chunk) {
        range_cache_remove(cached->cache, &chunk->entry);
        destroy_entry(&chunk->entry);
    }
    range_cache_unlock();
    return found;
}

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    CachedRows *cached = (CachedRows *)source;
    CacheKey key = {CACHE_CHUNK, cached->episode_owner, {index, index + 1}};
    uint64_t stamp = images_stamp(&cached->loaded->episode.row) + cached->hides_captures;
    if (!find_chunk(cached, key, stamp, rows)) {
        if (!cached->inner->ops->read_chunk(cached->inner, index, range, rows, error))
            return false;
        if (!cached->is_in_check_rows && !check_chunk_rows(cached->loaded, index, rows))
            return loaded_episode_is_valid(cached->loaded, ERROR_FAILED, error);
        cached->chunks_loaded++;
        add_entry(cached, pack_chunk(key, stamp, rows));
    }
    if (cached->hides_captures && !cached->is_in_check_rows)
        rows->captures.count = 0;
    return true;
}

// Actor rows and keyframes

// A row that only moves an actor is kept up to the end of its name, which is a quarter of its size.
// That drops its velocity, which is not drawn.
typedef struct ActorsEntry {
    CacheEntry entry;
    uint8_t data[]; // for each row, its posture, its size as a uint16_t, and that many bytes
} ActorsEntry;

static uint16_t packed_size(const ActorRow *row)
{
    const ActorBody *body = &row->change.body;
    return (uint16_t)(body->mesh[0] ? sizeof *row
                                    : offsetof(ActorRow, change.body.name) + strlen(body->name));
}

static CacheEntry *pack_actors(CacheKey key, const ActorRows *rows)
{
    size_t bytes = offsetof(ActorsEntry, data);
    array_for_each (row, rows)
        bytes += sizeof(Posture) + sizeof(uint16_t) + packed_size(row);
    ActorsEntry *actors = entry_create(key, bytes);
    uint8_t *next = actors->data;
    array_for_each (row, rows) {
        uint16_t size = packed_size(row);
        next = mempcpy(next, &row->change.posture, sizeof(Posture));
        next = mempcpy(mempcpy(next, &size, sizeof size), row, size);
    }
    return &actors->entry;
}

static void unpack_actors(const CacheEntry *entry, FrameRange range, ActorRows *rows)
{
    const uint8_t *next = ((const ActorsEntry *)entry)->data;
    for (uint16_t size; next < (const uint8_t *)entry + entry->bytes; next += size) {
        int32_t world_frame;
        Posture posture;
        memcpy(&posture, next, sizeof posture);
        memcpy(&size, next + sizeof posture, sizeof size);
        next += sizeof posture + sizeof size;
        memcpy(&world_frame, next + offsetof(ActorRow, world_frame), sizeof world_frame);
        if (world_frame >= range.end)
            break;
        if (world_frame < range.first)
            continue;
        array_reserve(rows, 1);
        ActorRow *row = &rows->items[rows->count++];
        memset(mempcpy(row, next, size), 0, sizeof *row - size);
        row->change.posture = posture;
    }
}

// If the range's first frame is not cached, it ends the range before the first that is.
static bool find_actors(const CachedRows *cached, FrameRange *range, ActorRows *rows)
{
    range_cache_lock();
    const CacheEntry *entry = find_at(cached, CACHE_ACTOR_ROWS, cached->match_owner, range->first);
    if (entry) {
        range->end = MIN(range->end, entry->key.range.end);
        unpack_actors(entry, *range, rows);
    } else {
        CacheKey key = {CACHE_ACTOR_ROWS, cached->match_owner, *range};
        for (const CacheEntry *later; (later = range_cache_find(cached->cache, key));)
            key.range.end = later->key.range.first;
        *range = key.range;
    }
    range_cache_unlock();
    return entry != NULL;
}

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    const CachedRows *cached = (CachedRows *)source;
    bool is_cached = tables == MATCH_ACTORS && !cached->is_in_check_rows;
    if (is_cached && find_actors(cached, range, &rows->actors))
        return true;
    if (!cached->inner->ops->read_match(cached->inner, tables, range, rows, error))
        return false;
    if (is_cached)
        add_entry(cached, pack_actors((CacheKey){CACHE_ACTOR_ROWS, cached->match_owner, *range},
                                      &rows->actors));
    return true;
}

// An entry's range runs from the keyframe to the last frame for which it is known to be the latest.
static bool read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error)
{
    const CachedRows *cached = (CachedRows *)source;
    RowSource *inner = cached->inner;
    if (!inner->ops->read_keyframe)
        return true;
    if (cached->is_in_check_rows || world_frame < 0)
        return inner->ops->read_keyframe(inner, world_frame, keyframe, error);

    range_cache_lock();
    CacheEntry *entry = find_at(cached, CACHE_KEYFRAME, cached->match_owner, world_frame);
    if (entry) {
        keyframe->world_frame = entry->key.range.first;
        unpack_actors(entry, (FrameRange){INT32_MIN, INT32_MAX}, &keyframe->actors);
    }
    range_cache_unlock();
    if (entry)
        return true;
    if (!inner->ops->read_keyframe(inner, world_frame, keyframe, error))
        return false;

    CacheKey key = {CACHE_KEYFRAME, cached->match_owner, {keyframe->world_frame, world_frame + 1}};
    if (key.range.first >= key.range.end)
        return true;
    CacheEntry *longer = pack_actors(key, &keyframe->actors);
    range_cache_lock();
    while ((entry = range_cache_find(cached->cache, key))) {
        range_cache_remove(cached->cache, entry);
        destroy_entry(entry);
    }
    range_cache_add(cached->cache, longer);
    range_cache_unlock();
    return true;
}

static void close_source(RowSource *source)
{
    RowSource *inner = ((CachedRows *)source)->inner;
    inner->ops->close(inner);
}

void cached_rows_attach(CachedRows *rows)
{
    static const RowSourceOps OPS = {read_chunk, read_match, read_keyframe, close_source};
    Episode *episode = &rows->loaded->episode;
    rows->source.ops = &OPS;
    rows->inner = episode->source;
    episode->source = &rows->source;
}
