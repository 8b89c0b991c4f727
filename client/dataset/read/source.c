#include "client/dataset/read/source.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "client/dataset/read/chunk_pass.h"
#include "client/dataset/read/episode_filter.h"
#include "client/dataset/read/finding_location.h"
#include "client/dataset/read/infer_cuts.h"
#include "client/dataset/read/match_cache.h"
#include "client/dataset/read/match_teams.h"
#include "client/dataset/read/source_union.h"
#include "client/dataset/read/unreal_reader.h"
#include "client/util/recording_path.h"
#include "common/archive/bundle.h"
#include "common/archive/episode_layout.h"
#include "common/base/text.h"
#include "common/sim/world.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"
#include "common/store/reader.h"
#include "common/store/statements.sql.h"
#include "common/store/store.h"

typedef struct FailedMatch {
    char match_id[ID_SIZE];
    int32_t world_frame; // in which a script failed
} FailedMatch;

typedef struct SourceAccess {
    Bundle *bundle;
    ConnectionPool *pool; // of a store
    SourceUnion *members;
    pthread_mutex_t mutex;
    Array(FailedMatch) failed_matches;
    bool has_found_failed_matches;
    TeamIndex *teams;
} SourceAccess;

// Opening

static bool open_bundle(Source *source, Error *error)
{
    if (!bundle_is_at(source->path))
        return error_input(error,
                           "%s is a file, not a store, and not a bundle either. Give a store's "
                           "folder, which holds %s, or an episode folder",
                           source->path, STORE_DATABASE);
    Bundle *bundle = source->access->bundle = bundle_open(source->path, error);
    for (size_t i = 0; bundle && i < bundle_count(bundle); i++)
        array_push(&source->names, text_duplicate(bundle_episode_id(bundle, i)));
    return bundle != NULL;
}

static bool open_store(Source *source, Error *error)
{
    source->root = path_join(source->path, STORE_EPISODES);
    source->checked_matches = match_cache_create();
    source->access->pool = connection_pool_open(source->path, error);
    return source->access->pool != NULL;
}

static void start(Source *source, const char *path, SourceKind kind, EpisodeFilter filter)
{
    *source = (Source){path, kind, .access = memory_new(1, sizeof(SourceAccess))};
    source->is_whole = filter.name_count == 0 && !filter.where;
    pthread_mutex_init(&source->access->mutex, NULL);
    source->access->teams = team_index_create();
}

static bool open_as(Source *source, const char *path, SourceKind kind, EpisodeFilter filter,
                    Error *error)
{
    start(source, path, kind, filter);
    bool ok = kind == SOURCE_STORE ? open_store(source, error)
              : kind == SOURCE_BUNDLE
                  ? open_bundle(source, error)
                  : recording_path_list_episodes(path, &source->root, &source->names, error);
    string_list_sort(&source->names);
    return ok && episode_filter_apply(filter, source, error);
}

// Takes over the reference to `members`, which is NULL after a failure.
static bool open_union(Source *source, SourceUnion *members, EpisodeFilter filter, Error *error)
{
    if (!members)
        return false;
    start(source, source_union_name(members), SOURCE_UNION, filter);
    source->access->members = members;
    source_union_list(members, &source->names);
    return episode_filter_apply(filter, source, error);
}

static SourceKind member_kind_at(const char *path)
{
    return !recording_path_is_folder(path) ? SOURCE_BUNDLE
           : recording_path_is_store(path) ? SOURCE_STORE
                                           : SOURCE_FOLDERS;
}

SourceKind source_kind_at(const char *path)
{
    SourceKind kind = member_kind_at(path);
    StringList members = {0};
    if (kind == SOURCE_FOLDERS)
        recording_path_list_members(path, &members);
    kind = members.count > 0 ? SOURCE_UNION : kind;
    string_list_free(&members);
    return kind;
}

static bool open_one(Source *source, const char *path, EpisodeFilter filter, Error *error)
{
    if (access(path, R_OK) != 0)
        return store_is_out_of_reach(path, "store, bundle or episode folder", error);
    return open_as(source, path, member_kind_at(path), filter, error);
}

static bool open_paths(Source *source, const char *const *paths, size_t count, EpisodeFilter filter,
                       Error *error)
{
    *source = (Source){0};
    return count == 1 && source_kind_at(paths[0]) != SOURCE_UNION
               ? open_one(source, paths[0], filter, error)
               : open_union(source, source_union_open(paths, count, error), filter, error);
}

bool source_open_all(Source *source, const char *const *paths, size_t count, EpisodeFilter filter,
                     Error *error)
{
    *source = (Source){0};
    return recording_path_check_nested(paths, count, error) &&
           open_paths(source, paths, count, filter, error);
}

bool source_open_ignoring_nested(Source *source, const char *path, EpisodeFilter filter,
                                 Error *error)
{
    return open_paths(source, &path, 1, filter, error);
}

bool source_open(Source *source, const char *path, EpisodeFilter filter, Error *error)
{
    return source_open_all(source, &path, 1, filter, error);
}

bool source_open_member(Source *source, const char *path, Error *error)
{
    *source = (Source){0};
    if (!open_one(source, path, (EpisodeFilter){0}, error))
        return false;
    if (source->access->bundle)
        bundle_close_file(source->access->bundle);
    return true;
}

bool source_open_store(Source *source, const char *path, EpisodeFilter filter, Error *error)
{
    return open_as(source, path, SOURCE_STORE, filter, error);
}

bool source_check_not_empty(const Source *source, Error *error)
{
    return source->names.count > 0 ||
           error_failed(error, "%s has no episode that %s. See: simtrace list %s", source->path,
                        source->is_whole ? "has ended" : "meets the condition", source->path);
}

void source_close_idle_connections(const Source *source)
{
    if (source->access->pool)
        connection_pool_close_idle(source->access->pool);
    if (source->access->members)
        source_union_close_idle_connections(source->access->members);
}

SourceUnion *source_as_union(const Source *source)
{
    return source->access->members;
}

ConnectionPool *source_store_pool(const Source *source)
{
    return source->access->pool;
}

TeamIndex *source_team_index(const Source *source)
{
    return source->access->teams;
}

const Source *source_holding(const Source *source, const char *name)
{
    const SourceUnion *members = source->access->members;
    const Source *member = members ? source_union_find(members, name) : NULL;
    return member ? member : source;
}

bool source_has_bundle(const Source *source, const char *path)
{
    if (source->kind == SOURCE_UNION)
        return source_union_has_bundle(source->access->members, path);
    struct stat own, other;
    return source->kind == SOURCE_BUNDLE && stat(source->path, &own) == 0 &&
           stat(path, &other) == 0 && own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

void source_close(Source *source)
{
    SourceAccess *access = source->access;
    if (access) {
        if (access->bundle)
            bundle_close(access->bundle);
        connection_pool_release(access->pool);
        source_union_release(access->members);
        array_free(&access->failed_matches);
        team_index_destroy(access->teams);
        pthread_mutex_destroy(&access->mutex);
        free(access);
    }
    match_cache_destroy(source->checked_matches);
    string_list_free(&source->names);
    source->checked_matches = NULL;
    source->access = NULL;
}

// Reading

typedef enum ReadExtent {
    READ_ROW,
    READ_ALL,
} ReadExtent;

static bool no_such_episode(const char *name, Error *error)
{
    return error_input(error, "there is no episode %s", name);
}

static bool read_stored_row(ConnectionPool *pool, const char *name, EpisodeRow *row, Error *error)
{
    StoreConnection *connection = connection_borrow(pool, error);
    if (!connection)
        return false;
    EpisodeRow wanted = {0};
    TEXT_COPY(wanted.episode_id, name);
    Statement *query = connection_statement(connection, SQL_SELECT_EPISODE, EPISODE_FIELDS, error);
    if (query)
        statement_bind(query, &wanted);
    bool found = query && statement_next(query, row, error);
    connection_return(connection);
    return found || (error->kind == ERROR_NONE && no_such_episode(name, error));
}

static bool read_stored(ConnectionPool *pool, const char *name, ReadExtent extent, Episode *episode,
                        Error *error)
{
    return extent == READ_ROW ? read_stored_row(pool, name, &episode->row, error)
                              : reader_open_episode(pool, name, episode, error);
}

static bool read_bundled(Bundle *bundle, const char *name, ReadExtent extent, Episode *episode,
                         Error *error)
{
    size_t index = bundle_find(bundle, name);
    return index == bundle_count(bundle) ? no_such_episode(name, error)
           : extent == READ_ROW          ? bundle_read_row(bundle, index, &episode->row, error)
                                         : bundle_read(bundle, index, episode, error);
}

bool source_has(const Source *source, const char *name)
{
    const Bundle *bundle = source->access->bundle;
    if (source->kind == SOURCE_UNION)
        return source_union_find(source->access->members, name) != NULL;
    if (source->kind == SOURCE_BUNDLE)
        return bundle_find(bundle, name) < bundle_count(bundle);
    if (source->kind == SOURCE_FOLDERS)
        return name[0] && recording_path_has_episode(source->root.text, name);
    // A row that is there but damaged counts, so that reading it gives the reason.
    Error error;
    StoreConnection *connection = connection_borrow(source->access->pool, &error);
    bool has = connection && strlen(name) < ID_SIZE &&
               (reader_episode(connection_database(connection), name, &(EpisodeRow){0}, &error) ||
                error.kind != ERROR_INPUT);
    if (connection)
        connection_return(connection);
    return has;
}

static bool read_with(const Source *source, const char *name, ReadExtent extent,
                      LoadedEpisode *loaded)
{
    source = source_holding(source, name);
    loaded_episode_free(loaded);
    loaded->source = source;
    TEXT_COPY(loaded->name, name);
    if (source->kind == SOURCE_FOLDERS ||
        (source->kind == SOURCE_STORE && layout_is_episode_id(name)))
        loaded->folder = path_join(source->root.text, name);
    if (source->kind == SOURCE_FOLDERS)
        return loaded->was_read = (extent == READ_ROW ? unreal_read_row : unreal_read)(loaded);

    Error error;
    const SourceAccess *access = source->access;
    loaded->was_read =
        access->pool     ? read_stored(access->pool, name, extent, &loaded->episode, &error)
        : access->bundle ? read_bundled(access->bundle, name, extent, &loaded->episode, &error)
                         : no_such_episode(name, &error);
    return loaded->was_read || finding_add_unreadable(loaded, &error);
}

bool source_read(const Source *source, const char *name, LoadedEpisode *loaded)
{
    if (!read_with(source, name, READ_ALL, loaded))
        return false;
    infer_cuts(&loaded->episode);
    episode_fill_layout(&loaded->episode);
    return true;
}

bool source_read_row(const Source *source, const char *name, LoadedEpisode *loaded)
{
    return read_with(source, name, READ_ROW, loaded);
}

static void note_script_error(const Source *source, const Episode *episode)
{
    ChunkPass pass = {episode};
    const EventRow *first = NULL;
    while (!first && chunk_pass_next(&pass, &(Error){0}))
        array_for_each (event, &pass.rows.events)
            if (!first && text_equal(event->event, SCRIPT_EVENT_ERROR))
                first = event;
    if (first) {
        FailedMatch match = {.world_frame = episode->row.first_world_frame + first->sim_frame};
        TEXT_COPY(match.match_id, episode->row.match_id);
        array_push(&source->access->failed_matches, match);
    }
    chunk_pass_finish(&pass);
}

// In a source of its own, because the episode that saw a failure need not be among those chosen.
static void find_failed_matches(const Source *source)
{
    Source failed = {0};
    LoadedEpisode loaded = {0};
    EpisodeFilter filter = {.where = "script_errors > 0"};
    SourceUnion *members = source->access->members;
    if (members ? open_union(&failed, source_union_retain(members), filter, &(Error){0})
                : source_open_ignoring_nested(&failed, source->path, filter, &(Error){0})) {
        array_for_each (name, &failed.names)
            if (source_read(&failed, *name, &loaded))
                note_script_error(source, &loaded.episode);
    }
    loaded_episode_free(&loaded);
    source_close(&failed);
}

bool source_has_earlier_script_error(const Source *source, const EpisodeRow *row)
{
    if (row->first_world_frame == 0)
        return false;
    SourceAccess *access = source->access;
    pthread_mutex_lock(&access->mutex);
    if (!access->has_found_failed_matches)
        find_failed_matches(source);
    access->has_found_failed_matches = true;
    pthread_mutex_unlock(&access->mutex);
    array_for_each (match, &access->failed_matches)
        if (match->world_frame < row->first_world_frame &&
            text_equal(match->match_id, row->match_id))
            return true;
    return false;
}
