#include "client/dataset/binding/episode_cache.h"

#include "client/dataset/binding/cached_rows.h"
#include "client/dataset/check/check.h"
#include "common/base/map.h"

// What a thread's connection to a store takes, with SQLite's page cache.
#define CONNECTION_BYTES ((size_t)3 << 20)
// A renderer may keep this part of the cache's bytes in shadow maps.
#define RENDERER_CACHE_DIVISOR 8

typedef struct EpisodeState {
    int32_t chunks_loaded;
    bool has_passed_check_rows;
} EpisodeState;

// It is in the cache only while no thread has it. Threads that want one episode each open it.
typedef struct OpenEpisode {
    CacheEntry entry;
    EpisodeCache *cache;
    LoadedEpisode loaded;
    CachedRows rows;
} OpenEpisode;

// Keeps its episode from one read to the next, so that frames in order cost least.
typedef struct Worker {
    EpisodeReader reader;
    OpenEpisode *episode;
    size_t bytes; // as counted in the cache
} Worker;

struct EpisodeCache {
    const Source *source;
    const BindingEpisode *episodes;

    // Guarded by range_cache_lock.
    RangeCache cache;
    EpisodeState *states;
    Array(Worker *) idle_workers;
    Map asset_users; // from an asset's address to how many open episodes hold it
    uint32_t episodes_opened;
};

// Open episodes

// Episodes share their assets, so each counts once.
static void count_assets(EpisodeCache *cache, const AssetSet *assets, int change)
{
    array_for_each (asset, assets) {
        uint64_t key = (uintptr_t)*asset;
        int *users = map_get(&cache->asset_users, key);
        if (!users) {
            map_put(&cache->asset_users, key, users = memory_new(1, sizeof *users));
            cache->cache.episodes.bytes += asset_memory_bytes(*asset);
        }
        if ((*users += change) > 0)
            continue;
        map_remove(&cache->asset_users, key);
        free(users);
        cache->cache.episodes.bytes -= asset_memory_bytes(*asset);
    }
}

// The lock is held.
static void close_episode(CacheEntry *entry)
{
    OpenEpisode *open = (OpenEpisode *)entry;
    count_assets(open->cache, &open->loaded.episode.assets, -1);
    loaded_episode_free(&open->loaded);
    free(open);
}

static size_t open_episode_bytes(const OpenEpisode *open)
{
    const Episode *episode = &open->loaded.episode;
    return sizeof *open + episode->scene.capacity +
           episode->influences.capacity * sizeof(InfluenceRow) + row_source_bytes(open->rows.inner);
}

static OpenEpisode *open_episode(EpisodeCache *cache, int32_t index, Error *error)
{
    const BindingEpisode *wanted = &cache->episodes[index];
    OpenEpisode *open = memory_new(1, sizeof *open);
    LoadedEpisode *loaded = &open->loaded;
    if (source_read(cache->source, wanted->episode_id, loaded))
        check_frames(loaded, (FrameRange){0});
    if (!loaded_episode_is_valid(loaded, ERROR_FAILED, error)) {
        loaded_episode_free(loaded);
        free(open);
        return NULL;
    }
    // If it has been redrawn, the stored images are of another look, so every picture is drawn.
    int32_t *render_version = &loaded->episode.row.spec.render_version;
    open->rows = (CachedRows){
        .cache = &cache->cache,
        .loaded = loaded,
        .episode_owner = index,
        // Outside a store, each episode can bring its own rows of a match.
        .match_owner = cache->source->kind == SOURCE_STORE ? wanted->match : index,
        .hides_captures = *render_version != wanted->render_version,
    };
    *render_version = wanted->render_version;
    cached_rows_attach(&open->rows);
    open->cache = cache;

    range_cache_lock();
    int32_t serial = (int32_t)(cache->episodes_opened++ % INT32_MAX);
    open->entry = (CacheEntry){{CACHE_EPISODE, index, {serial, serial + 1}}, 0, close_episode};
    count_assets(cache, &loaded->episode.assets, 1);
    range_cache_unlock();
    return open;
}

// Workers

// The lock is held.
static void recount_worker(EpisodeCache *cache, Worker *worker)
{
    const EpisodeReader *reader = &worker->reader;
    cache->cache.episodes.bytes -= worker->bytes;
    worker->bytes = sizeof *worker + (cache->source->kind == SOURCE_STORE ? CONNECTION_BYTES : 0) +
                    image_cursor_bytes(&reader->cursor) +
                    (reader->renderer ? rig_renderer_bytes(reader->renderer) : 0) +
                    (worker->episode ? open_episode_bytes(worker->episode) : 0);
    cache->cache.episodes.bytes += worker->bytes;
}

// The lock is held. Returns the episode that the worker had, or NULL.
static OpenEpisode *set_episode(Worker *worker, OpenEpisode *open)
{
    OpenEpisode *previous = worker->episode;
    image_cursor_free(&worker->reader.cursor);
    worker->episode = open;
    worker->reader.loaded = open ? &open->loaded : NULL;
    worker->reader.cursor.frames.episode = open ? &open->loaded.episode : NULL;
    return previous;
}

// The worker has the episode if that is open, and otherwise none.
static Worker *borrow_worker(EpisodeCache *cache, int32_t index)
{
    range_cache_lock();
    Worker *worker = cache->idle_workers.count > 0
                         ? cache->idle_workers.items[--cache->idle_workers.count]
                         : memory_new(1, sizeof *worker);
    if (!worker->episode || worker->episode->entry.key.owner != index) {
        CacheEntry *entry =
            range_cache_find(&cache->cache, (CacheKey){CACHE_EPISODE, index, {0, INT32_MAX}});
        if (entry)
            range_cache_remove(&cache->cache, entry);
        OpenEpisode *previous = set_episode(worker, (OpenEpisode *)entry);
        recount_worker(cache, worker);
        if (previous) {
            previous->entry.bytes = open_episode_bytes(previous);
            range_cache_add(&cache->cache, &previous->entry);
        }
    }
    range_cache_unlock();
    return worker;
}

static void return_worker(EpisodeCache *cache, Worker *worker)
{
    range_cache_lock();
    recount_worker(cache, worker);
    array_push(&cache->idle_workers, worker);
    range_cache_trim(&cache->cache);
    range_cache_unlock();
}

// Reading

static bool check_rows_if_due(EpisodeCache *cache, OpenEpisode *open, Error *error)
{
    EpisodeState *state = &cache->states[open->entry.key.owner];
    range_cache_lock();
    if (!state->has_passed_check_rows)
        state->chunks_loaded += open->rows.chunks_loaded;
    open->rows.chunks_loaded = 0;
    bool is_due = !state->has_passed_check_rows &&
                  state->chunks_loaded >= episode_chunk_count(&open->loaded.episode) - 1;
    range_cache_unlock();
    if (!is_due)
        return true;

    open->rows.is_in_check_rows = true;
    check_rows(&open->loaded);
    open->rows.is_in_check_rows = false;
    if (!loaded_episode_is_valid(&open->loaded, ERROR_FAILED, error))
        return false;
    range_cache_lock();
    state->has_passed_check_rows = true;
    range_cache_unlock();
    return true;
}

// On failure it closes the episode, whose findings would fail every later read.
static bool read_with(EpisodeCache *cache, Worker *worker, int32_t index, EpisodeRead *read,
                      void *context, Error *error)
{
    if (!worker->episode)
        set_episode(worker, open_episode(cache, index, error));
    if (!worker->episode)
        return false;
    if (check_rows_if_due(cache, worker->episode, error) && read(&worker->reader, context, error) &&
        check_rows_if_due(cache, worker->episode, error))
        return true;
    range_cache_lock();
    close_episode(&set_episode(worker, NULL)->entry);
    range_cache_unlock();
    return false;
}

bool episode_cache_read(EpisodeCache *cache, int32_t episode, EpisodeRead *read, void *context,
                        Error *error)
{
    Worker *worker = borrow_worker(cache, episode);
    worker->reader.renderer_cache_bytes = cache->cache.max_bytes / RENDERER_CACHE_DIVISOR;
    // An episode that was opened earlier cannot be read on if it has been redrawn since.
    bool ok = (worker->episode && read_with(cache, worker, episode, read, context, &(Error){0})) ||
              read_with(cache, worker, episode, read, context, error);
    return_worker(cache, worker);
    return ok;
}

EpisodeCache *binding_cache_create(const Source *source, const BindingEpisode *episodes,
                                   size_t count, size_t max_bytes)
{
    EpisodeCache *cache = memory_new(1, sizeof *cache);
    *cache = (EpisodeCache){source, episodes, .states = memory_new(count, sizeof(EpisodeState))};
    range_cache_init(&cache->cache, max_bytes);
    return cache;
}

void binding_cache_destroy(EpisodeCache *cache)
{
    range_cache_lock();
    array_for_each (worker, &cache->idle_workers) {
        OpenEpisode *open = set_episode(*worker, NULL);
        if (open)
            close_episode(&open->entry);
        rig_renderer_destroy((*worker)->reader.renderer);
        free(*worker);
    }
    range_cache_free(&cache->cache);
    range_cache_unlock();
    array_free(&cache->idle_workers);
    map_free(&cache->asset_users);
    free(cache->states);
    free(cache);
}

bool episode_cache_check_frames(const EpisodeRow *row, const int32_t *sim_frames, size_t count,
                                Error *error)
{
    for (size_t i = 0; i < count; i++)
        if (sim_frames[i] < SCENE_PLAYBACK_START || sim_frames[i] >= row->frame_count)
            return error_failed(error, "%s has no frame %d", row->episode_id, sim_frames[i]);
    return true;
}
