#include "client/cli/queries.sql.h"
#include "client/cli/table.h"
#include "client/dataset/read/catalog.h"
#include "client/dataset/read/query.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace show",
    "SOURCE EPISODE",
    "Shows an episode's row and its events. EPISODE is an id, or last. It may be left\n"
    "out if SOURCE is one episode's folder.",
    "simtrace show runs last",
    1,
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

static bool show_text(const Source *source, const char *episode_id, sqlite3_stmt *episode,
                      sqlite3_stmt *events, Error *error)
{
    for (int i = 0; i < sqlite3_column_count(episode); i++) {
        const char *name = sqlite3_column_name(episode, i);
        char *value = query_text(episode, i);
        text_make_printable(value);
        if (value[0])
            printf("%-19s%s\n", name, value);
        if (text_equal(name, "image_bytes") && sqlite3_column_int64(episode, i) > 0 &&
            source->root.text[0])
            printf("%-19s%s\n", "images", path_join(source->root.text, episode_id).text);
        free(value);
    }
    putchar('\n');
    return table_print(events, error);
}

static void keep_fault(void *fault, const Reading *reading)
{
    reading_is_valid(reading, ERROR_INPUT, fault);
}

static bool show(Call *call, const Source *source, Error *error)
{
    const char *episode_id = source->names.items[0];
    Error fault;
    error_set(&fault, ERROR_INPUT, "%s has just been deleted", episode_id);
    sqlite3 *database = catalog_open(source, (CatalogRequest){true, &fault, keep_fault}, error);
    sqlite3_stmt *episode =
        database ? query_prepare(database, error, SQL_SHOW_EPISODE, episode_id) : NULL;
    sqlite3_stmt *events =
        episode ? query_prepare(database, error, SQL_SHOW_EVENTS, episode_id) : NULL;
    bool ok = events && query_step(episode, error);
    if (ok)
        ok = call->json ? show_json(call, episode, events, error)
                        : show_text(source, episode_id, episode, events, error);
    else if (error->kind == ERROR_NONE)
        *error = fault;
    sqlite3_finalize(events);
    sqlite3_finalize(episode);
    sqlite3_close(database);
    return ok;
}

bool cli_show(Call *call, Error *error)
{
    if (!call_parse(call, &USAGE, NO_OPTIONS, error))
        return false;
    const char *path = call->arguments.items[0];
    Source source;
    bool ok =
        source_open(&source, path, (Choice){call->arguments.items + 1, call->arguments.count - 1},
                    error) &&
        (source.names.count == 1 ||
         error_input(error, "an argument is missing: which episode of %s? Give an id, or last",
                     path)) &&
        show(call, &source, error);
    source_close(&source);
    return ok;
}
