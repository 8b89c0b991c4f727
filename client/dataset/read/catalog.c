#include "client/dataset/read/catalog.h"

#include "client/dataset/read/chunk_pass.h"
#include "client/dataset/read/finding_location.h"
#include "client/dataset/read/source.sql.h"
#include "client/dataset/read/source_union.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/store/schema.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"
#include "common/store/store.h"

typedef struct Catalog {
    const Source *source;
    const StringList *names;
    CatalogRequest request;
    sqlite3 *database;
    Statement insert_episode, update_episode, insert_event;
} Catalog;

static bool read_entry(void *context, void *worker, size_t index, Error *error)
{
    (void)error;
    const Catalog *catalog = context;
    const Source *source = catalog->source;
    const char *name = catalog->names->items[index];
    LoadedEpisode *loaded = worker;
    // Splits are made from a union's rows, so those must have their layouts.
    if (catalog->request.with_events ||
        (source_read_row(source, name, loaded) && source->kind == SOURCE_UNION &&
         (loaded->source->kind == SOURCE_FOLDERS || !loaded->episode.row.layout_hash[0])))
        source_read(source, name, loaded);
    return true;
}

static bool add_events(Catalog *catalog, LoadedEpisode *loaded, Error *error)
{
    ChunkPass pass = {&loaded->episode};
    Error cause;
    bool ok = true;
    while (ok && chunk_pass_next(&pass, &cause))
        array_for_each (event, &pass.rows.events)
            ok = ok && statement_run(&catalog->insert_event, event, error);
    if (!chunk_pass_finish(&pass))
        finding_add_unreadable(loaded, &cause);
    return ok;
}

static bool add_rows(Catalog *catalog, LoadedEpisode *loaded, Error *error)
{
    sqlite3 *database = catalog->database;
    EpisodeRow *row = &loaded->episode.row;
    if (!statement_run(&catalog->insert_episode, row, error))
        return false;
    int64_t key = sqlite3_last_insert_rowid(database);
    statement_set_episode(&catalog->update_episode, key);
    statement_set_episode(&catalog->insert_event, key);
    return statement_run(&catalog->update_episode, row, error) &&
           (!catalog->request.with_events || add_events(catalog, loaded, error));
}

// An episode may prove unreadable after some of its events have been added.
static bool add_rows_or_none(Catalog *catalog, LoadedEpisode *loaded, Error *error)
{
    sqlite3 *database = catalog->database;
    return sql_run(database, "SAVEPOINT episode", NULL, NULL, error) &&
           add_rows(catalog, loaded, error) &&
           (loaded->was_read || sql_run(database, "ROLLBACK TO episode", NULL, NULL, error)) &&
           sql_run(database, "RELEASE episode", NULL, NULL, error);
}

static bool add_entry(void *context, void *worker, size_t index, Error *error)
{
    (void)index;
    Catalog *catalog = context;
    LoadedEpisode *loaded = worker;
    // A manifest with a faulty key would be listed with a made-up value.
    if (loaded->was_read && loaded->findings.errors == 0 &&
        !(catalog->request.with_events ? add_rows_or_none : add_rows)(catalog, loaded, error))
        return false;
    if ((!loaded->was_read || loaded->findings.errors > 0) && catalog->request.on_unreadable)
        catalog->request.on_unreadable(catalog->request.context, loaded);
    return true;
}

static bool fill(Catalog *catalog, Error *error)
{
    sqlite3 *database = catalog->database;
    size_t count = catalog->names->count;
    Progress progress = progress_start((int64_t)count, "episodes");
    bool ok = statement_prepare(&catalog->insert_episode, database, SQL_INSERT_EPISODE,
                                EPISODE_FIELDS, error) &&
              statement_prepare(&catalog->update_episode, database, SQL_UPDATE_EPISODE,
                                EPISODE_FIELDS, error) &&
              statement_prepare(&catalog->insert_event, database, SQL_INSERT_EVENT, EVENT_FIELDS,
                                error) &&
              sql_run(database, "BEGIN", NULL, NULL, error) &&
              parallel_run(&(Parallel){count, catalog, sizeof(LoadedEpisode), read_entry, add_entry,
                                       loaded_episode_cleanup, &progress},
                           error) &&
              sql_run(database, "COMMIT", NULL, NULL, error);
    statement_finalize(&catalog->insert_episode);
    statement_finalize(&catalog->update_episode);
    statement_finalize(&catalog->insert_event);
    return ok;
}

// Returns NULL if it fails.
static sqlite3 *open_empty(Error *error)
{
    // With no name, SQLite keeps it in memory while it is small, and removes it afterwards.
    sqlite3 *database;
    if (sqlite3_open("", &database) == SQLITE_OK ? schema_migrate(&STORE_SCHEMA, database, 0, error)
                                                 : sql_failed(database, error))
        return database;
    sqlite3_close(database);
    return NULL;
}

// Which tables a query reads

static const char *const EVENT_TABLES[] = {"events", "observations", "instructions", NULL};
static const char *const STORE_TABLES[] = {
    "frames", "captures", "actor_frames", "match_actions", "influences",   "scenes",
    "assets", "studies",  "study_files",  "participants",  "platform_ids", NULL,
};

typedef struct TablesRead {
    const char *of_events, *of_store; // one of each list, or NULL
} TablesRead;

static void note_table(const char **found, const char *const *tables, const char *name)
{
    for (; name && *tables; tables++)
        if (sqlite3_stricmp(*tables, name) == 0)
            *found = *tables;
}

static int note_read(void *context, int action, const char *table, const char *column,
                     const char *schema, const char *view)
{
    (void)column, (void)schema;
    TablesRead *tables = context;
    const char *name = action == SQLITE_READ ? table : view;
    note_table(&tables->of_events, EVENT_TABLES, name);
    note_table(&tables->of_store, STORE_TABLES, name);
    return SQLITE_OK;
}

// An empty table would give a wrong answer in silence. A mistake is left for the query to report.
static bool meet_query(Catalog *catalog, Error *error)
{
    CatalogRequest *request = &catalog->request;
    if (!request->query && !request->condition)
        return true;
    char *sql = request->query ? sqlite3_mprintf("%s", request->query)
                               : sqlite3_mprintf(SQL_CHOOSE_WHERE, request->condition);
    TablesRead tables = {0};
    sqlite3_stmt *query = NULL;
    sqlite3_set_authorizer(catalog->database, note_read, &tables);
    sqlite3_prepare_v2(catalog->database, sql, -1, &query, NULL);
    sqlite3_finalize(query);
    sqlite3_set_authorizer(catalog->database, NULL, NULL);
    sqlite3_free(sql);
    request->with_events |= tables.of_events != NULL;
    return !tables.of_store ||
           error_input(error,
                       "SQL: only a single store has the table %s. Choose by episodes or events, "
                       "or first make one store with simtrace import, of %s",
                       tables.of_store, catalog->source->path);
}

// A union's cache

static void note_unreadable(void *names, const LoadedEpisode *loaded)
{
    array_push((StringList *)names, text_duplicate(loaded->name));
}

void catalog_cache_free(CatalogCache *cache)
{
    sqlite3_close(cache->database);
    string_list_free(&cache->unreadable);
    *cache = (CatalogCache){0};
}

static bool fill_cache(CatalogCache *cache, const Source *source, Error *error)
{
    StringList names = {0};
    source_union_list(source_as_union(source), &names);
    Catalog catalog = {source, &names, {false, &cache->unreadable, note_unreadable}};
    catalog.database = cache->database = open_empty(error);
    bool ok = catalog.database && fill(&catalog, error);
    string_list_free(&names);
    if (!ok)
        catalog_cache_free(cache);
    return ok;
}

static bool copy_database(sqlite3 *from, sqlite3 *to, Error *error)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (backup)
        sqlite3_backup_step(backup, -1);
    return (backup && sqlite3_backup_finish(backup) == SQLITE_OK) || sql_failed(to, error);
}

static bool fill_from_cache(Catalog *catalog, Error *error)
{
    SourceUnion *members = source_as_union(catalog->source);
    CatalogCache *cache = source_union_lock_catalog(members);
    bool ok = (cache->database || fill_cache(cache, catalog->source, error)) &&
              copy_database(cache->database, catalog->database, error);
    LoadedEpisode loaded = {0};
    for (size_t i = 0; ok && catalog->request.on_unreadable && i < cache->unreadable.count; i++) {
        source_read(catalog->source, cache->unreadable.items[i], &loaded);
        catalog->request.on_unreadable(catalog->request.context, &loaded);
    }
    loaded_episode_free(&loaded);
    source_union_unlock_catalog(members);
    return ok;
}

sqlite3 *catalog_open(const Source *source, CatalogRequest request, Error *error)
{
    if (source->kind == SOURCE_STORE)
        return store_open_for_reading(source->path, error);
    Catalog catalog = {source, &source->names, request, open_empty(error)};
    if (catalog.database && meet_query(&catalog, error) &&
        (source->kind == SOURCE_UNION && !catalog.request.with_events ? fill_from_cache
                                                                      : fill)(&catalog, error))
        return catalog.database;
    sqlite3_close(catalog.database);
    return NULL;
}
