#include "client/cli/commands/commands.h"
#include "client/cli/table.h"
#include "client/dataset/read/query.h"
#include "common/store/store.h"

static const Usage USAGE = {
    "simtrace sql",
    "STORE \"QUERY\"",
    "Runs one read-only SQL statement, also while the store is being recorded. The main tables\n"
    "are episodes, frames, events, instructions, observations, captures and actor_frames.\n"
    "`SELECT name FROM sqlite_schema` lists them all.",
    "simtrace sql runs \"SELECT end_reason, count(*) FROM episodes GROUP BY 1\"",
    2,
    2,
};

bool cli_sql(Command *call, Error *error)
{
    bool csv = false;
    const Option own[] = {{"--csv", NULL, "print CSV with a header", .flag = &csv}, {0}};
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    if (csv && call->json)
        return error_input(error, "choose either --csv or --json");

    sqlite3 *database = store_open_for_reading(call->arguments.items[0], error);
    sqlite3_stmt *query =
        database ? query_prepare(database, error, "%s", call->arguments.items[1]) : NULL;
    bool ok = query && (call->json ? table_print_json(call, query, error)
                                   : (csv ? table_print_csv : table_print)(query, error));
    sqlite3_finalize(query);
    sqlite3_close(database);
    return ok;
}
