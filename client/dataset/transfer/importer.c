#include "client/dataset/transfer/importer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/read/withdrawn_set.h"
#include "client/dataset/transfer/import_files.h"
#include "client/util/interrupt.h"
#include "client/util/parallel.h"
#include "client/util/recording_path.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/map.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_files.h"
#include "common/store/import_check.h"
#include "common/store/lineage.h"
#include "common/store/reader.h"

typedef struct Importer {
    const char *store;
    ImportClient import_client;
    ConnectionPool *pool; // of the store
    const Source *source; // the one that is being read
    Progress progress;
    int64_t episodes_read;
    Map images_missing; // an int32_t for each episode met, by its id's hash
    WithdrawnSet left_out;
    ImportResult *result;
} Importer;

typedef enum ImportStatus {
    IMPORT_FAILED,
    IMPORT_ALREADY_THERE,
    IMPORT_STAGED,
} ImportStatus;

typedef struct ImportWorker {
    LoadedEpisode loaded;
    ImportStatus status;
    bool is_withdrawn;       // it holds a withdrawn participant's actions
    bool has_parent_at_hand; // in its source or in the store
    Error failure;
    int32_t images_missing; // from the store's copy
    StagedEpisode staged;
} ImportWorker;

// In parallel: reading, checking and packing

// Leaves `stored` zeroed if the store lacks the episode. The daemon decides, and asking here first
// only saves packing what it would not take.
static bool read_stored(const Importer *importer, ImportWorker *worker, Episode *stored)
{
    Error *error = &worker->failure;
    const EpisodeRow *row = &worker->loaded.episode.row;
    StoreConnection *connection = connection_borrow(importer->pool, error);
    if (!connection)
        return false;
    sqlite3 *database = connection_database(connection);
    Withdrawn withdrawn;
    bool ok = lineage_check_episode(database, &worker->loaded.episode, &withdrawn, error);
    const char *parent = row->parent_episode_id;
    worker->has_parent_at_hand =
        parent[0] && (source_has(importer->source, parent) ||
                      reader_episode(database, parent, &(EpisodeRow){0}, &(Error){0}));
    worker->is_withdrawn = ok && (withdrawn == WITHDRAWN_YES ||
                                  (withdrawn != WITHDRAWN_NO && !worker->has_parent_at_hand));
    connection_return(connection);
    ok = ok && (reader_open_episode(importer->pool, row->episode_id, stored, error) ||
                error->kind == ERROR_INPUT);
    return ok || error_failed(error, "the copy in %s cannot be read: %s", importer->store,
                              error->message);
}

static ImportStatus pack_episode(Importer *importer, ImportWorker *worker)
{
    ImportClient *import_client = &importer->import_client;
    worker->staged = import_client_begin(import_client, STAGED_EPISODE);
    if (import_files_pack(import_client, &worker->staged, &worker->loaded, &worker->failure) &&
        import_client_seal(import_client, &worker->staged, &worker->loaded.episode,
                           &worker->failure))
        return IMPORT_STAGED;
    import_client_discard(import_client, &worker->staged);
    return IMPORT_FAILED;
}

static ImportStatus pack_images(Importer *importer, ImportWorker *worker, const Episode *stored)
{
    ImportClient *import_client = &importer->import_client;
    StagedEpisode *staged = &worker->staged;
    *staged = import_client_begin(import_client, STAGED_IMAGES);
    bool ok = episode_images_hash(stored, &staged->replaces, &worker->failure) &&
              import_files_pack(import_client, staged, &worker->loaded, &worker->failure);
    // Only now is it known how many of the source's images are valid.
    bool is_gain = episode_is_foreign(&stored->row) ||
                   staged->images > stored->row.capture_frames + stored->row.capture_dropped -
                                        worker->images_missing;
    if (ok && is_gain &&
        import_client_seal(import_client, staged, &worker->loaded.episode, &worker->failure))
        return IMPORT_STAGED;
    import_client_discard(import_client, staged);
    return ok && !is_gain ? IMPORT_ALREADY_THERE : IMPORT_FAILED;
}

static ImportStatus compare_with_stored(Importer *importer, ImportWorker *worker,
                                        const Episode *stored)
{
    bool is_same;
    if (!episode_is_same(stored, &worker->loaded.episode, &is_same, &worker->failure))
        return IMPORT_FAILED;
    if (!is_same) {
        import_check_is_ok(IMPORT_CHECK_OTHER_EPISODE, importer->store, stored->row.episode_id,
                           &worker->failure);
        return IMPORT_FAILED;
    }
    if (!episode_files_count_missing(importer->store, stored, &worker->images_missing,
                                     &worker->failure))
        return IMPORT_FAILED;
    return import_files_is_wanted(&worker->loaded, importer->store, stored, worker->images_missing)
               ? pack_images(importer, worker, stored)
               : IMPORT_ALREADY_THERE;
}

static bool prepare(void *context, void *own_worker, size_t index, Error *error)
{
    Importer *importer = context;
    ImportWorker *worker = own_worker;
    if (source_read(importer->source, importer->source->names.items[index], &worker->loaded))
        check_rows(&worker->loaded);
    Episode stored = {0};
    worker->is_withdrawn = false;
    if (!loaded_episode_is_valid(&worker->loaded, ERROR_FAILED, &worker->failure) ||
        !read_stored(importer, worker, &stored) || worker->is_withdrawn)
        worker->status = IMPORT_FAILED;
    else if (stored.row.episode_key)
        worker->status = compare_with_stored(importer, worker, &stored);
    else
        worker->status = pack_episode(importer, worker);
    episode_free(&stored);
    // An interruption is not the episode's failure.
    return worker->status != IMPORT_FAILED || interrupt_check(error);
}

static void cleanup(void *own_worker)
{
    ImportWorker *worker = own_worker;
    loaded_episode_free(&worker->loaded);
}

// In order: sending and counting

// An episode may be in several sources, and a later one may bring what an earlier one lacked.
static void count_lacks(Importer *importer, const char *episode_id, bool is_foreign,
                        int32_t images_missing)
{
    uint64_t key = hash_bytes(episode_id, strlen(episode_id), 0);
    int32_t *counted = map_get(&importer->images_missing, key);
    if (!counted) {
        counted = memory_new(1, sizeof *counted);
        map_put(&importer->images_missing, key, counted);
        importer->result->not_replayable += is_foreign;
    }
    if (!is_foreign)
        importer->result->images_to_draw += images_missing - *counted;
    *counted = images_missing;
}

static void on_import_done(void *context, const StagedEpisode *staged, bool stored,
                           const Error *failure)
{
    Importer *importer = context;
    ImportResult *result = importer->result;
    if (failure) {
        failures_add(&result->failures, &importer->progress, staged->episode_id, failure->message);
        return;
    }
    ++*(stored && staged->kind == STAGED_EPISODE ? &result->imported : &result->already_there);
    result->gained_images += staged->kind == STAGED_IMAGES;
    count_lacks(importer, staged->episode_id, staged->is_foreign,
                staged->images_due - staged->images);
}

static void print_warnings(Importer *importer, const LoadedEpisode *loaded)
{
    array_for_each (finding, &loaded->findings.listed) {
        if (finding->fault.severity != SEVERITY_WARNING)
            continue;
        char description[ERROR_MESSAGE_MAX];
        finding_describe(finding, description, sizeof description);
        progress_erase(&importer->progress);
        log_line("warning: %s: %s", loaded->episode.row.episode_id, description);
    }
}

static bool leave_out_if_withdrawn(Importer *importer, const ImportWorker *worker)
{
    const Episode *episode = &worker->loaded.episode;
    if (!worker->is_withdrawn &&
        (worker->status != IMPORT_STAGED ||
         !withdrawn_set_has_original(&importer->left_out, episode, worker->has_parent_at_hand)))
        return false;
    if (worker->status == IMPORT_STAGED)
        import_client_discard(&importer->import_client, &worker->staged);
    withdrawn_set_add(&importer->left_out, episode);
    return true;
}

static bool dispatch(void *context, void *own_worker, size_t index, Error *error)
{
    Importer *importer = context;
    const ImportWorker *worker = own_worker;
    ImportResult *result = importer->result;
    if (leave_out_if_withdrawn(importer, worker)) {
        result->withdrawn++;
    } else if (worker->status == IMPORT_FAILED) {
        failures_add(&result->failures, &importer->progress, importer->source->names.items[index],
                     worker->failure.message);
    } else if (worker->status == IMPORT_ALREADY_THERE) {
        result->already_there++;
        count_lacks(importer, worker->loaded.episode.row.episode_id,
                    episode_is_foreign(&worker->loaded.episode.row), worker->images_missing);
    } else {
        print_warnings(importer, &worker->loaded);
        if (!import_client_send(&importer->import_client, &worker->staged, error))
            return false;
    }
    progress_update(&importer->progress, ++importer->episodes_read, 0);
    return true;
}

// An episode is compared with the store, so a copy from an earlier source must be there by then.
static bool flush_if_repeated(Importer *importer, const Source *source, Error *error)
{
    array_for_each (name, &source->names)
        if (import_client_has_pending(&importer->import_client, *name))
            return import_client_flush(&importer->import_client, error);
    return true;
}

static bool import_source(Importer *importer, const char *path, Error *error)
{
    Source source;
    importer->source = &source;
    bool ok = source_open_ignoring_nested(&source, path, (EpisodeFilter){0}, error) &&
              flush_if_repeated(importer, &source, error) &&
              parallel_run(&(Parallel){source.names.count, importer, sizeof(ImportWorker), prepare,
                                       dispatch, cleanup},
                           error);
    source_close(&source);
    importer->source = NULL;
    return ok;
}

// One at a time, because there may be more paths than a process can hold open.
static bool count_episodes(const char *const *paths, size_t path_count, int64_t *total,
                           Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < path_count; i++) {
        Source source;
        ok = source_open_ignoring_nested(&source, paths[i], (EpisodeFilter){0}, error);
        *total += (int64_t)source.names.count;
        source_close(&source);
    }
    return ok;
}

bool importer_run(const char *store, const char *const *paths, size_t path_count,
                  ImportResult *result, Error *error)
{
    Importer importer = {.store = store, .result = result};
    int64_t total = 0;
    if (!recording_path_check_nested(paths, path_count, error) ||
        !count_episodes(paths, path_count, &total, error) ||
        !import_client_open(&importer.import_client, store, on_import_done, &importer, error))
        return false;
    importer.progress = progress_start(total, "episodes");
    importer.pool = connection_pool_open(store, error);
    bool ok = importer.pool != NULL;
    for (size_t i = 0; ok && i < path_count; i++)
        ok = import_source(&importer, paths[i], error);
    // Also after an interruption, so that what is packed need not be packed again.
    ok = import_client_flush(&importer.import_client, error) && ok;
    progress_erase(&importer.progress);
    connection_pool_release(importer.pool);
    import_client_close(&importer.import_client);
    for (size_t i = 0; i < importer.images_missing.capacity; i++)
        free(importer.images_missing.slots[i].value);
    map_free(&importer.images_missing);
    withdrawn_set_free(&importer.left_out);
    return ok;
}
