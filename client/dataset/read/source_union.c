#include "client/dataset/read/source_union.h"

#include <pthread.h>
#include <stdatomic.h>

#include "client/dataset/read/withdrawn_set.h"
#include "client/util/interrupt.h"
#include "client/util/parallel.h"
#include "client/util/recording_path.h"
#include "common/base/text.h"
#include "common/store/lineage.h"

typedef struct UnionEntry {
    const char *name; // the member owns it
    const Source *member;
} UnionEntry;

typedef Array(UnionEntry) UnionEntries;

struct SourceUnion {
    atomic_int references;
    char *name;
    StringList paths;
    Source *sources;      // one for each path
    UnionEntries entries; // in order of name

    pthread_mutex_t catalog_mutex;
    CatalogCache catalog;
};

// Opening the members

static void list_paths(SourceUnion *members, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t before = members->paths.count;
        if (!recording_path_is_store(paths[i]))
            recording_path_list_members(paths[i], &members->paths);
        if (members->paths.count == before)
            array_push(&members->paths, text_duplicate(paths[i]));
    }
}

typedef struct Opener {
    SourceUnion *members;
    size_t failures;
    Error first_failure;
} Opener;

static bool open_member(void *context, void *failure, size_t index, Error *error)
{
    (void)error;
    SourceUnion *members = ((Opener *)context)->members;
    if (source_open_member(&members->sources[index], members->paths.items[index], failure))
        ((Error *)failure)->kind = ERROR_NONE;
    return true;
}

static bool count_failure(void *context, void *own, size_t index, Error *error)
{
    (void)index, (void)error;
    Opener *opener = context;
    const Error *failure = own;
    if (failure->kind != ERROR_NONE && opener->failures++ == 0)
        opener->first_failure = *failure;
    return true;
}

static bool open_members(SourceUnion *members, Error *error)
{
    Opener opener = {members};
    size_t count = members->paths.count;
    members->sources = memory_new(count, sizeof(Source));
    if (!parallel_run(&(Parallel){count, &opener, sizeof(Error), open_member, count_failure},
                      error))
        return false;
    if (opener.failures == 1)
        *error = opener.first_failure;
    else if (opener.failures > 1)
        error_set(error, opener.first_failure.kind,
                  "%zu of %zu sources cannot be opened, starting with this: %s", opener.failures,
                  count, opener.first_failure.message);
    return opener.failures == 0;
}

// Episodes that several members have

// Of two copies, one with image files comes first, and otherwise the one that was listed first.
static int compare_entries(const void *first, const void *second)
{
    const UnionEntry *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    if (order == 0)
        order = (a->member->kind == SOURCE_BUNDLE) - (b->member->kind == SOURCE_BUNDLE);
    return order ? order : (a->member > b->member) - (a->member < b->member);
}

// As far as the rows of any kind of source can tell.
static bool is_same_play(const EpisodeRow *a, const EpisodeRow *b)
{
    return a->setup.seed == b->setup.seed && a->frame_count == b->frame_count &&
           text_equal(a->course_hash, b->course_hash);
}

// A backup has the start of an episode that was under way, so a complete copy replaces one that is
// not. A damaged copy that would be read stays, so that reading it names the damage.
static bool choose_copy(UnionEntry *kept, UnionEntry other, LoadedEpisode copies[2], Error *error)
{
    if (!source_read_row(kept->member, kept->name, &copies[0]) ||
        !source_read_row(other.member, other.name, &copies[1]))
        return true;
    const EpisodeRow *own = &copies[0].episode.row, *others = &copies[1].episode.row;
    if (others->status != STATUS_COMPLETE)
        return true;
    if (own->status != STATUS_COMPLETE) {
        *kept = other;
        return true;
    }
    return is_same_play(own, others) ||
           error_input(error, "%s and %s have different episodes with the id %s. Leave one out",
                       kept->member->path, other.member->path, kept->name);
}

static bool list_episodes(SourceUnion *members, Error *error)
{
    UnionEntries *entries = &members->entries;
    for (size_t i = 0; i < members->paths.count; i++)
        array_for_each (name, &members->sources[i].names)
            array_push(entries, (UnionEntry){*name, &members->sources[i]});
    if (entries->count == 0)
        return true;
    qsort(entries->items, entries->count, sizeof(UnionEntry), compare_entries);

    LoadedEpisode *copies = memory_new(2, sizeof *copies);
    size_t kept = 1;
    bool ok = true;
    for (size_t i = 1; ok && i < entries->count; i++) {
        UnionEntry *last = &entries->items[kept - 1];
        if (text_equal(last->name, entries->items[i].name))
            ok = choose_copy(last, entries->items[i], copies, error) && interrupt_check(error);
        else
            entries->items[kept++] = entries->items[i];
    }
    entries->count = kept;
    loaded_episode_free(&copies[0]);
    loaded_episode_free(&copies[1]);
    free(copies);
    return ok;
}

// Withdrawals

typedef struct WithdrawalCheck {
    const SourceUnion *members;
    Array(const Source *) stores; // from which someone has withdrawn
    WithdrawnSet left_out;
    UnionEntries kept;
} WithdrawalCheck;

typedef struct WithdrawalWorker {
    LoadedEpisode loaded;
    bool is_withdrawn, has_parent_at_hand;
} WithdrawalWorker;

static bool note_if_withdrawn_from(WithdrawalCheck *check, const Source *store, Error *error)
{
    StoreConnection *connection = connection_borrow(source_store_pool(store), error);
    if (!connection)
        return false;
    bool has_withdrawals;
    bool ok = lineage_has_withdrawals(connection_database(connection), &has_withdrawals, error);
    connection_return(connection);
    if (ok && has_withdrawals)
        array_push(&check->stores, store);
    return ok;
}

static bool ask_store(const Source *store, WithdrawalWorker *worker, Error *error)
{
    StoreConnection *connection = connection_borrow(source_store_pool(store), error);
    if (!connection)
        return false;
    Withdrawn verdict;
    bool ok = lineage_check_episode(connection_database(connection), &worker->loaded.episode,
                                    &verdict, error);
    connection_return(connection);
    worker->is_withdrawn |=
        verdict == WITHDRAWN_YES || (verdict != WITHDRAWN_NO && !worker->has_parent_at_hand);
    return ok;
}

// An episode that cannot be read stays, so that whoever reads it reports that.
static bool check_episode(void *context, void *own, size_t index, Error *error)
{
    const WithdrawalCheck *check = context;
    const UnionEntry *entry = &check->members->entries.items[index];
    WithdrawalWorker *worker = own;
    worker->is_withdrawn = false;
    loaded_episode_free(&worker->loaded);
    // A store has erased its own.
    if ((check->stores.count == 1 && check->stores.items[0] == entry->member) ||
        !source_read(entry->member, entry->name, &worker->loaded))
        return true;
    worker->has_parent_at_hand =
        source_union_find(check->members, worker->loaded.episode.row.parent_episode_id) != NULL;
    array_for_each (store, &check->stores)
        if (*store != entry->member && !ask_store(*store, worker, error))
            return false;
    return true;
}

static bool keep_unless_withdrawn(void *context, void *own, size_t index, Error *error)
{
    (void)error;
    WithdrawalCheck *check = context;
    const WithdrawalWorker *worker = own;
    const Episode *episode = &worker->loaded.episode;
    if (worker->loaded.was_read &&
        (worker->is_withdrawn ||
         withdrawn_set_has_original(&check->left_out, episode, worker->has_parent_at_hand)))
        withdrawn_set_add(&check->left_out, episode);
    else
        array_push(&check->kept, check->members->entries.items[index]);
    return true;
}

static void clear_worker(void *worker)
{
    loaded_episode_free(&((WithdrawalWorker *)worker)->loaded);
}

// It leaves out what importing every member into each of the stores would.
static bool leave_out_withdrawn(SourceUnion *members, Error *error)
{
    WithdrawalCheck check = {members};
    bool ok = true;
    for (size_t i = 0; ok && i < members->paths.count; i++)
        ok = members->sources[i].kind != SOURCE_STORE ||
             note_if_withdrawn_from(&check, &members->sources[i], error);
    if (ok && check.stores.count > 0) {
        ok = parallel_run(&(Parallel){members->entries.count, &check, sizeof(WithdrawalWorker),
                                      check_episode, keep_unless_withdrawn, clear_worker},
                          error);
        array_free(&members->entries);
        members->entries = check.kept;
    }
    array_free(&check.stores);
    withdrawn_set_free(&check.left_out);
    return ok;
}

// The union

SourceUnion *source_union_open(const char *const *paths, size_t count, Error *error)
{
    SourceUnion *members = memory_new(1, sizeof *members);
    atomic_init(&members->references, 1);
    pthread_mutex_init(&members->catalog_mutex, NULL);
    Path name;
    if (count == 1)
        TEXT_COPY(name.text, paths[0]);
    else
        TEXT_FORMAT(name.text, "[%s and %zu more]", paths[0], count - 1);
    members->name = text_duplicate(name.text);
    list_paths(members, paths, count);
    if (open_members(members, error) && list_episodes(members, error) &&
        leave_out_withdrawn(members, error))
        return members;
    source_union_release(members);
    return NULL;
}

SourceUnion *source_union_retain(SourceUnion *members)
{
    atomic_fetch_add(&members->references, 1);
    return members;
}

void source_union_release(SourceUnion *members)
{
    if (!members || atomic_fetch_sub(&members->references, 1) > 1)
        return;
    catalog_cache_free(&members->catalog);
    pthread_mutex_destroy(&members->catalog_mutex);
    array_free(&members->entries);
    for (size_t i = 0; members->sources && i < members->paths.count; i++)
        source_close(&members->sources[i]);
    free(members->sources);
    string_list_free(&members->paths);
    free(members->name);
    free(members);
}

const char *source_union_name(const SourceUnion *members)
{
    return members->name;
}

void source_union_list(const SourceUnion *members, StringList *names)
{
    array_for_each (entry, &members->entries)
        array_push(names, text_duplicate(entry->name));
}

static int compare_with_name(const void *name, const void *entry)
{
    return strcmp(name, ((const UnionEntry *)entry)->name);
}

const Source *source_union_find(const SourceUnion *members, const char *name)
{
    const UnionEntries *entries = &members->entries;
    const UnionEntry *entry = entries->count > 0 ? bsearch(name, entries->items, entries->count,
                                                           sizeof *entry, compare_with_name)
                                                 : NULL;
    return entry ? entry->member : NULL;
}

bool source_union_has_bundle(const SourceUnion *members, const char *path)
{
    for (size_t i = 0; i < members->paths.count; i++)
        if (source_has_bundle(&members->sources[i], path))
            return true;
    return false;
}

void source_union_close_idle_connections(SourceUnion *members)
{
    for (size_t i = 0; i < members->paths.count; i++)
        source_close_idle_connections(&members->sources[i]);
    catalog_cache_free(source_union_lock_catalog(members));
    source_union_unlock_catalog(members);
}

CatalogCache *source_union_lock_catalog(SourceUnion *members)
{
    pthread_mutex_lock(&members->catalog_mutex);
    return &members->catalog;
}

void source_union_unlock_catalog(SourceUnion *members)
{
    pthread_mutex_unlock(&members->catalog_mutex);
}
