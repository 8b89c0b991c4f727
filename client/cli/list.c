#include "client/cli/queries.sql.h"
#include "client/cli/table.h"
#include "client/dataset/read/query.h"
#include "common/store/store.h"

static const Usage USAGE = {
    "simtrace list",
    "STORE",
    "Lists a store's episodes, oldest first. With --json it gives every column.",
    "simtrace list runs --where \"end_reason != 'goal'\" --limit 20",
    1,
    1,
};

bool cli_list(Call *call, Error *error)
{
    const char *where = "1";
    int64_t limit = -1;
    const Option own[] = {
        {"--where", "CONDITION", "only those that meet a SQL condition on episodes",
         .text = &where},
        {"--limit", "N", "only the newest N", .integer = &limit, .min = 1, .max = INT64_MAX},
        {0},
    };
    if (!call_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;

    sqlite3 *database = store_open_for_reading(call->arguments.items[0], error);
    const char *sql = call->json ? SQL_LIST_EPISODES_IN_FULL : SQL_LIST_EPISODES;
    sqlite3_stmt *query =
        database ? query_prepare(database, error, sql, where, (long long)limit) : NULL;
    bool ok =
        query && (call->json ? table_print_json(call, query, error) : table_print(query, error));
    sqlite3_finalize(query);
    sqlite3_close(database);
    return ok;
}
