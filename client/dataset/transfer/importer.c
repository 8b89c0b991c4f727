#include "client/dataset/transfer/importer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/transfer/luggage.h"
#include "client/work/interrupt.h"
#include "client/work/parallel.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/map.h"
#include "common/store/admission.h"
#include "common/store/episode_files.h"
#include "common/store/fingerprint.h"
#include "common/store/lineage.h"
#include "common/store/reader.h"
#include "common/store/statement.h"
#include "common/store/store.h"

typedef struct Importer {
    const char *store;
    Courier courier;
    const Source *source; // the one that is being read
    Progress progress;
    int64_t episodes_read;
    Map images_missing; // an int32_t for each episode met, by its id's hash
    Map left_out;       // the hashes of ids and fingerprints of withdrawn participants' episodes
    ImportResult *result;
} Importer;

typedef enum Verdict {
    VERDICT_FAILED,
    VERDICT_ALREADY_THERE,
    VERDICT_PACKED,
} Verdict;

typedef struct Desk {
    sqlite3 *database; // of the store
    Reading reading;
    Verdict verdict;
    bool is_barred;          // it holds a withdrawn participant's actions
    bool has_parent_at_hand; // in its source or in the store
    Error failure;
    int32_t images_missing; // from the store's copy
    Parcel parcel;
} Desk;

// Side by side: reading, checking and packing

// Leaves `stored` zeroed if the store lacks the episode. The daemon has the last word, and asking
// here first only saves packing what it would not take.
static bool read_stored(const Importer *importer, Desk *desk, Episode *stored)
{
    Error *error = &desk->failure;
    const EpisodeRow *row = &desk->reading.episode.row;
    if (!desk->database)
        desk->database = store_open_for_reading(importer->store, error);
    if (!desk->database || !sql_run(desk->database, "BEGIN", NULL, NULL, error))
        return false;
    Withdrawn withdrawn;
    bool ok = lineage_check_episode(desk->database, &desk->reading.episode, &withdrawn, error) &&
              (reader_whole_episode(desk->database, row->episode_id, stored, error) ||
               error->kind == ERROR_INPUT);
    const char *parent = row->parent_episode_id;
    desk->has_parent_at_hand =
        parent[0] && (source_has(importer->source, parent) ||
                      reader_episode(desk->database, parent, &(EpisodeRow){0}, &(Error){0}));
    desk->is_barred = ok && (withdrawn == WITHDRAWN_YES ||
                             (withdrawn != WITHDRAWN_NO && !desk->has_parent_at_hand));
    sqlite3_exec(desk->database, "ROLLBACK", NULL, NULL, NULL);
    return ok || error_failed(error, "the copy in %s cannot be read: %s", importer->store,
                              error->message);
}

static Verdict pack_episode(Importer *importer, Desk *desk)
{
    Courier *courier = &importer->courier;
    desk->parcel = courier_begin(courier, PARCEL_EPISODE);
    if (luggage_pack(courier, &desk->parcel, &desk->reading, &desk->failure) &&
        courier_seal(courier, &desk->parcel, &desk->reading.episode, &desk->failure))
        return VERDICT_PACKED;
    courier_discard(courier, &desk->parcel);
    return VERDICT_FAILED;
}

static Verdict pack_images(Importer *importer, Desk *desk, const Episode *stored)
{
    Courier *courier = &importer->courier;
    Parcel *parcel = &desk->parcel;
    *parcel = courier_begin(courier, PARCEL_IMAGES);
    parcel->replaces = episode_images_hash(stored);
    bool ok = luggage_pack(courier, parcel, &desk->reading, &desk->failure);
    // Only now is it known how many of the source's images are sound.
    bool is_gain = episode_is_foreign(&stored->row) ||
                   parcel->images > (int32_t)stored->rows.captures.count - desk->images_missing;
    if (ok && is_gain && courier_seal(courier, parcel, &desk->reading.episode, &desk->failure))
        return VERDICT_PACKED;
    courier_discard(courier, parcel);
    return ok && !is_gain ? VERDICT_ALREADY_THERE : VERDICT_FAILED;
}

static Verdict meet_stored(Importer *importer, Desk *desk, const Episode *stored)
{
    if (!episode_is_same(stored, &desk->reading.episode)) {
        admission_is_ok(ADMISSION_OTHER_EPISODE, importer->store, stored->row.episode_id,
                        &desk->failure);
        return VERDICT_FAILED;
    }
    desk->images_missing = episode_files_count_missing(importer->store, stored);
    return luggage_is_wanted(&desk->reading, importer->store, stored)
               ? pack_images(importer, desk, stored)
               : VERDICT_ALREADY_THERE;
}

static bool prepare(void *context, void *own_desk, size_t index, Error *error)
{
    Importer *importer = context;
    Desk *desk = own_desk;
    if (source_read(importer->source, importer->source->names.items[index], &desk->reading))
        check_rows(&desk->reading);
    Episode stored = {0};
    desk->is_barred = false;
    if (!reading_is_valid(&desk->reading, ERROR_FAILED, &desk->failure) ||
        !read_stored(importer, desk, &stored) || desk->is_barred)
        desk->verdict = VERDICT_FAILED;
    else if (stored.row.episode_key)
        desk->verdict = meet_stored(importer, desk, &stored);
    else
        desk->verdict = pack_episode(importer, desk);
    episode_free(&stored);
    // An interruption is not the episode's failure.
    return desk->verdict != VERDICT_FAILED || interrupt_check(error);
}

static void tidy(void *own_desk)
{
    Desk *desk = own_desk;
    sqlite3_close(desk->database);
    reading_free(&desk->reading);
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

static void take_receipt(void *context, const Parcel *parcel, bool stored, const Error *failure)
{
    Importer *importer = context;
    ImportResult *result = importer->result;
    if (failure) {
        failures_add(&result->failures, &importer->progress, parcel->episode_id, failure->message);
        return;
    }
    ++*(stored && parcel->kind == PARCEL_EPISODE ? &result->imported : &result->already_there);
    result->gained_images += parcel->kind == PARCEL_IMAGES;
    count_lacks(importer, parcel->episode_id, parcel->is_foreign,
                parcel->images_due - parcel->images);
}

static void print_warnings(Importer *importer, const Reading *reading)
{
    array_for_each (finding, &reading->findings.listed) {
        if (finding->fault.severity != SEVERITY_WARNING)
            continue;
        char description[ERROR_MESSAGE_MAX];
        finding_describe(finding, description, sizeof description);
        progress_erase(&importer->progress);
        log_line("warning: %s: %s", reading->episode.row.episode_id, description);
    }
}

static uint64_t key_of(const char *text)
{
    return hash_bytes(text, strlen(text), 0);
}

static uint64_t fingerprint_key(const Episode *episode)
{
    return key_of(fingerprint_of_frames(episode->row.setup.seed, &episode->rows.frames).text);
}

// The store may not know an episode that this import has left out. A source has each episode after
// its parent.
static bool descends_from_left_out(const Importer *importer, const Desk *desk)
{
    const Episode *episode = &desk->reading.episode;
    const EpisodeRow *row = &episode->row;
    if (importer->left_out.count == 0 ||
        (!row->parent_episode_id[0] && row->setup.mode != MODE_INPUT_REPLAY))
        return false;
    return map_get(&importer->left_out, key_of(row->parent_episode_id)) ||
           (!desk->has_parent_at_hand && map_get(&importer->left_out, fingerprint_key(episode)));
}

static bool leave_out_if_withdrawn(Importer *importer, const Desk *desk)
{
    const Episode *episode = &desk->reading.episode;
    if (!desk->is_barred &&
        (desk->verdict != VERDICT_PACKED || !descends_from_left_out(importer, desk)))
        return false;
    if (desk->verdict == VERDICT_PACKED)
        courier_discard(&importer->courier, &desk->parcel);
    map_put(&importer->left_out, key_of(episode->row.episode_id), importer);
    if (episode->rows.frames.count > 0 && episode->row.branch_frame == 0 &&
        !episode_is_branch(&episode->row))
        map_put(&importer->left_out, fingerprint_key(episode), importer);
    return true;
}

static bool dispatch(void *context, void *own_desk, size_t index, Error *error)
{
    Importer *importer = context;
    const Desk *desk = own_desk;
    ImportResult *result = importer->result;
    if (leave_out_if_withdrawn(importer, desk)) {
        result->withdrawn++;
    } else if (desk->verdict == VERDICT_FAILED) {
        failures_add(&result->failures, &importer->progress, importer->source->names.items[index],
                     desk->failure.message);
    } else if (desk->verdict == VERDICT_ALREADY_THERE) {
        result->already_there++;
        count_lacks(importer, desk->reading.episode.row.episode_id,
                    episode_is_foreign(&desk->reading.episode.row), desk->images_missing);
    } else {
        print_warnings(importer, &desk->reading);
        if (!courier_send(&importer->courier, &desk->parcel, error))
            return false;
    }
    progress_update(&importer->progress, ++importer->episodes_read, 0);
    return true;
}

// An episode is weighed against the store, so a copy from an earlier source must be there by then.
static bool flush_if_repeated(Importer *importer, const Source *source, Error *error)
{
    array_for_each (name, &source->names)
        if (courier_is_carrying(&importer->courier, *name))
            return courier_flush(&importer->courier, error);
    return true;
}

static bool import_source(Importer *importer, const char *path, Error *error)
{
    Source source;
    importer->source = &source;
    bool ok = source_open(&source, path, (Choice){0}, error) &&
              flush_if_repeated(importer, &source, error) &&
              parallel_run(
                  &(Parallel){source.names.count, importer, sizeof(Desk), prepare, dispatch, tidy},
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
        ok = source_open(&source, paths[i], (Choice){0}, error);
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
    if (!count_episodes(paths, path_count, &total, error) ||
        !courier_open(&importer.courier, store, take_receipt, &importer, error))
        return false;
    importer.progress = progress_start(total, "episodes");
    bool ok = true;
    for (size_t i = 0; ok && i < path_count; i++)
        ok = import_source(&importer, paths[i], error);
    // Also after an interruption, so that what is packed need not be packed again.
    ok = courier_flush(&importer.courier, error) && ok;
    progress_erase(&importer.progress);
    courier_close(&importer.courier);
    for (size_t i = 0; i < importer.images_missing.capacity; i++)
        free(importer.images_missing.slots[i].value);
    map_free(&importer.images_missing);
    map_free(&importer.left_out);
    return ok;
}
