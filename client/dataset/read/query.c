#include "client/dataset/read/query.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/statement.h"

// The connection is read-only, but these could still create or change other files.
static int forbid_other_files(void *unused, int action, const char *a, const char *b, const char *c,
                              const char *d)
{
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

static bool is_one_read(sqlite3 *database, sqlite3_stmt *query, const char *rest, Error *error)
{
    if (!query)
        return error_input(error, "the query is empty");
    if (!sqlite3_stmt_readonly(query))
        return error_input(error,
                           "a query can only read. To remove episodes, use: simtrace delete");
    sqlite3_stmt *second = NULL;
    bool is_alone = sqlite3_prepare_v2(database, rest, -1, &second, NULL) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    return is_alone || error_input(error, "give one SQL statement at a time");
}

static bool explain_mistake(sqlite3 *database, Error *error)
{
    const char *message = sqlite3_errmsg(database), *hint = "";
    if (strstr(message, "no such table"))
        hint = ". There are episodes, frames, events, instructions, observations, captures and "
               "actor_frames";
    if (strstr(message, "no such column"))
        hint = ". Text goes in 'single quotes', and the bot's noise is settings ->> 'noise'";
    return error_input(error, "SQL: %s%s", message, hint);
}

sqlite3_stmt *query_prepare(sqlite3 *database, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);

    sqlite3_set_authorizer(database, forbid_other_files, NULL);
    // Otherwise a mistyped "column" is a string, and `delete --where` could match every episode.
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_stmt *query = NULL;
    const char *rest;
    bool ok = sqlite3_prepare_v2(database, sql, -1, &query, &rest) == SQLITE_OK
                  ? is_one_read(database, query, rest, error)
                  : explain_mistake(database, error);
    sqlite3_free(sql);
    if (ok)
        return query;
    sqlite3_finalize(query);
    return NULL;
}

bool query_step(sqlite3_stmt *query, Error *error)
{
    int result = sqlite3_step(query);
    error->kind = ERROR_NONE;
    if (result != SQLITE_ROW && result != SQLITE_DONE) {
        sql_failed(sqlite3_db_handle(query), error);
        error_set(error, ERROR_INPUT, "SQL: %s", error->message);
    }
    return result == SQLITE_ROW;
}

// SQLite's own conversion keeps only 15 digits.
static char *real_text(double value)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        TEXT_FORMAT(text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    return text_duplicate(text);
}

static char *blob_text(const uint8_t *bytes, size_t size)
{
    char *text = memory_new(2 * size + 1, 1);
    for (size_t i = 0; i < size; i++)
        text_format(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

char *query_text(sqlite3_stmt *query, int column)
{
    int type = sqlite3_column_type(query, column);
    if (type == SQLITE_FLOAT)
        return real_text(sqlite3_column_double(query, column));
    if (type == SQLITE_BLOB)
        return blob_text(sqlite3_column_blob(query, column),
                         (size_t)sqlite3_column_bytes(query, column));
    return text_duplicate(type == SQLITE_NULL ? ""
                                              : (const char *)sqlite3_column_text(query, column));
}

static json_t *value_json(sqlite3_stmt *query, int column)
{
    int type = sqlite3_column_type(query, column);
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(query, column));
    if (type == SQLITE_NULL ||
        (type == SQLITE_FLOAT && !isfinite(sqlite3_column_double(query, column))))
        return json_null();
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(query, column));
    char *text = query_text(query, column);
    json_t *value = json_string(text);
    if (!value) {
        text_make_printable(text);
        value = json_string(text);
    }
    free(text);
    return value;
}

json_t *query_row_json(sqlite3_stmt *query)
{
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(query); column++) {
        // Columns that share a name, as in a join, become "x", "x:1" and so on.
        char name[256];
        TEXT_COPY(name, sqlite3_column_name(query, column));
        text_make_printable(name);
        size_t length = strlen(name);
        for (int copy = 1; json_object_get(row, name); copy++)
            text_format(name + MIN(length, sizeof name - 8), 8, ":%d", copy);
        json_object_set_new(row, name, value_json(query, column));
    }
    return row;
}

json_t *query_rows_json(sqlite3_stmt *query, Error *error)
{
    json_t *rows = json_array();
    while (query && query_step(query, error))
        json_array_append_new(rows, query_row_json(query));
    sqlite3_finalize(query);
    if (error->kind == ERROR_NONE)
        return rows;
    json_decref(rows);
    return NULL;
}
