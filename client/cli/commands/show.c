#include "client/cli/commands/commands.h"
#include "client/cli/commands/queries.sql.h"
#include "client/cli/table.h"
#include "client/dataset/read/catalog.h"
#include "client/dataset/read/query.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace show",
    "SOURCE EPISODE",
    "Shows an episode's row, its events, its match and its branches. EPISODE is an id, or last.\n"
    "It may be left out if SOURCE is one episode's folder. A match's id shows its players.",
    "simtrace show runs last",
    1,
    2,
};

static const struct {
    const char *key, *sql;
    size_t least; // fewer rows than this tell nothing new
} RELATIVES[] = {{"players", SQL_SHOW_PLAYERS, 2},
                 {"branches", SQL_SHOW_BRANCHES, 1},
                 {"instructions", SQL_SHOW_INSTRUCTIONS, 1},
                 {"observations", SQL_SHOW_OBSERVATIONS, 1}};

// Adds them to the document, or prints them if there is none.
static bool show_relatives(sqlite3 *database, const char *episode_id, json_t *document,
                           Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(RELATIVES); i++) {
        const char *sql = RELATIVES[i].sql;
        json_t *rows = query_rows_json(query_prepare(database, error, sql, episode_id), error);
        ok = rows != NULL;
        bool are_any = json_array_size(rows) >= RELATIVES[i].least;
        if (are_any && document) {
            json_object_set(document, RELATIVES[i].key, rows);
        } else if (are_any) {
            sqlite3_stmt *query = query_prepare(database, error, sql, episode_id);
            ok = query && table_print(query, error);
            sqlite3_finalize(query);
            putchar('\n');
        }
        json_decref(rows);
    }
    return ok;
}

static bool show_json(Command *call, const char *episode_id, sqlite3_stmt *episode,
                      sqlite3_stmt *events, Error *error)
{
    json_t *document = query_row_json(episode), *rows = json_array();
    json_object_set_new(document, "events", rows);
    while (query_step(events, error))
        json_array_append_new(rows, query_row_json(events));
    if (error->kind == ERROR_NONE &&
        show_relatives(sqlite3_db_handle(episode), episode_id, document, error))
        return command_print_json(call, document);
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
    return show_relatives(sqlite3_db_handle(episode), episode_id, NULL, error) &&
           table_print(events, error);
}

static void keep_fault(void *fault, const LoadedEpisode *loaded)
{
    loaded_episode_is_valid(loaded, ERROR_INPUT, fault);
}

static bool show(Command *call, const Source *source, Error *error)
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
        ok = call->json ? show_json(call, episode_id, episode, events, error)
                        : show_text(source, episode_id, episode, events, error);
    else if (error->kind == ERROR_NONE)
        *error = fault;
    sqlite3_finalize(events);
    sqlite3_finalize(episode);
    sqlite3_close(database);
    return ok;
}

static bool show_match(Command *call, const Source *source, Error *error)
{
    Error fault = {0};
    sqlite3 *database = catalog_open(source, (CatalogRequest){true, &fault, keep_fault}, error);
    sqlite3_stmt *players =
        database ? query_prepare(database, error, SQL_SHOW_PLAYERS, source->names.items[0]) : NULL;
    bool ok = players &&
              (call->json ? table_print_json(call, players, error) : table_print(players, error));
    sqlite3_finalize(players);
    sqlite3_close(database);
    return ok && (fault.kind == ERROR_NONE || error_input(error, "%s", fault.message));
}

bool cli_show(Command *call, Error *error)
{
    if (!command_parse(call, &USAGE, NO_OPTIONS, error))
        return false;
    const char *path = call->arguments.items[0];
    bool is_match = call->arguments.count > 1 && source_is_match_id(call->arguments.items[1]);
    Source source;
    bool ok =
        source_open(&source, path,
                    (EpisodeFilter){call->arguments.items + 1, call->arguments.count - 1}, error) &&
        (is_match || source.names.count == 1 ||
         error_input(error, "an argument is missing: which episode of %s? Give an id, or last",
                     path)) &&
        (is_match ? show_match : show)(call, &source, error);
    source_close(&source);
    return ok;
}
