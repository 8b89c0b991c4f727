#include "client/cli/queries.sql.h"
#include "client/cli/selection.h"
#include "client/cli/table.h"
#include "client/dataset/read/query.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/store.h"

static const Usage USAGE = {
    "simtrace show",
    "STORE EPISODE",
    "Shows an episode's row and its events. EPISODE is an id, or last.",
    "simtrace show runs last",
    2,
    2,
};

static bool show_json(Call *call, sqlite3_stmt *episode, sqlite3_stmt *events, Error *error)
{
    json_t *document = query_row_json(episode), *rows = json_array();
    json_object_set_new(document, "events", rows);
    while (query_step(events, error))
        json_array_append_new(rows, query_row_json(events));
    if (error->kind == ERROR_NONE)
        return call_print_json(call, document);
    json_decref(document);
    return false;
}

static bool show_text(const char *store, const char *episode_id, sqlite3_stmt *episode,
                      sqlite3_stmt *events, Error *error)
{
    for (int i = 0; i < sqlite3_column_count(episode); i++) {
        const char *name = sqlite3_column_name(episode, i);
        char *value = query_text(episode, i);
        text_make_printable(value);
        if (value[0])
            printf("%-19s%s\n", name, value);
        if (text_equal(name, "image_bytes") && sqlite3_column_int64(episode, i) > 0)
            printf("%-19s%s\n", "images", layout_episode_folder(store, episode_id).text);
        free(value);
    }
    putchar('\n');
    return table_print(events, error);
}

static bool show(Call *call, const char *store, const char *episode_id, Error *error)
{
    sqlite3 *database = store_open_for_reading(store, error);
    sqlite3_stmt *episode =
        database ? query_prepare(database, error, SQL_SHOW_EPISODE, episode_id) : NULL;
    sqlite3_stmt *events =
        episode ? query_prepare(database, error, SQL_SHOW_EVENTS, episode_id) : NULL;
    bool ok = events && query_step(episode, error);
    if (ok)
        ok = call->json ? show_json(call, episode, events, error)
                        : show_text(store, episode_id, episode, events, error);
    else if (error->kind == ERROR_NONE)
        error_set(error, ERROR_INPUT, "%s has just been deleted", episode_id);
    sqlite3_finalize(events);
    sqlite3_finalize(episode);
    sqlite3_close(database);
    return ok;
}

bool cli_show(Call *call, Error *error)
{
    Selection selection = {0};
    bool ok = call_parse(call, &USAGE, NO_OPTIONS, error) &&
              selection_resolve(&selection, call, error) &&
              show(call, call->arguments.items[0], selection.episode_ids.items[0], error);
    selection_free(&selection);
    return ok;
}
