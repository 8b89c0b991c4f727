#include "client/dataset/read/catalog.h"

#include "client/dataset/read/chunk_pass.h"
#include "client/dataset/read/finding_location.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/store/schema.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"
#include "common/store/store.h"

typedef struct Catalog {
    const Source *source;
    CatalogRequest request;
    sqlite3 *database;
    Statement insert_episode, update_episode, insert_event;
} Catalog;

static bool read_entry(void *context, void *loaded, size_t index, Error *error)
{
    (void)error;
    const Catalog *catalog = context;
    const char *name = catalog->source->names.items[index];
    (catalog->request.with_events ? source_read : source_read_row)(catalog->source, name, loaded);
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
    if (!loaded->was_read || loaded->findings.errors > 0)
        catalog->request.on_unreadable(catalog->request.context, loaded);
    return true;
}

static bool fill(Catalog *catalog, Error *error)
{
    sqlite3 *database = catalog->database;
    size_t count = catalog->source->names.count;
    Progress progress = progress_start((int64_t)count, "episodes");
    bool ok = schema_migrate(&STORE_SCHEMA, database, 0, error) &&
              statement_prepare(&catalog->insert_episode, database, SQL_INSERT_EPISODE,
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

sqlite3 *catalog_open(const Source *source, CatalogRequest request, Error *error)
{
    if (source->kind == SOURCE_STORE)
        return store_open_for_reading(source->path, error);
    Catalog catalog = {source, request};
    // With no name, SQLite keeps it in memory while it is small, and removes it afterwards.
    bool ok = sqlite3_open("", &catalog.database) == SQLITE_OK
                  ? fill(&catalog, error)
                  : sql_failed(catalog.database, error);
    if (ok)
        return catalog.database;
    sqlite3_close(catalog.database);
    return NULL;
}
