#include "client/cli/commands/commands.h"
#include "client/cli/commands/queries.sql.h"
#include "client/cli/table.h"
#include "client/dataset/read/catalog.h"
#include "client/dataset/read/query.h"
#include "common/base/log.h"
#include "common/store/store.h"

static const Usage USAGE = {
    "simtrace list",
    "SOURCE",
    "Lists the episodes of a store, bundles or episode folders, oldest first.\n"
    "With --json it gives every column.",
    "simtrace list runs --where \"NOT success\" --limit 20",
    1,
    1,
};

static void report_unreadable(void *count, const LoadedEpisode *loaded)
{
    Error error;
    loaded_episode_is_valid(loaded, ERROR_INPUT, &error);
    log_line("%s", error.message);
    ++*(size_t *)count;
}

static sqlite3 *open_catalog(const char *path, const char *where, size_t *unreadable, Error *error)
{
    // A store's own database needs no list of names, which takes time to make.
    if (source_kind_at(path) == SOURCE_STORE)
        return store_open_for_reading(path, error);
    Source source;
    CatalogRequest request = {false, unreadable, report_unreadable, .condition = where};
    sqlite3 *database = source_open(&source, path, (EpisodeFilter){0}, error)
                            ? catalog_open(&source, request, error)
                            : NULL;
    source_close(&source);
    return database;
}

bool cli_list(Command *call, Error *error)
{
    const char *where = "1";
    int64_t limit = -1;
    const Option own[] = {
        {"--where", "CONDITION", "only those that meet a SQL condition on episodes",
         .text = &where},
        {"--limit", "N", "only the newest N", .integer = &limit, .min = 1, .max = INT64_MAX},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;

    size_t unreadable = 0;
    sqlite3 *database = open_catalog(call->arguments.items[0], where, &unreadable, error);
    const char *sql = call->json ? SQL_LIST_EPISODES_IN_FULL : SQL_LIST_EPISODES;
    sqlite3_stmt *query =
        database ? query_prepare(database, error, sql, where, (long long)limit) : NULL;
    bool ok =
        query && (call->json ? table_print_json(call, query, error) : table_print(query, error));
    sqlite3_finalize(query);
    sqlite3_close(database);
    return ok && (unreadable == 0 ||
                  error_input(error, "%zu could not be read, and are not listed", unreadable));
}
