#include "client/dataset/binding/binding.h"
#include "client/dataset/read/catalog.h"
#include "client/dataset/read/query.h"
#include "common/base/text.h"

#define STEPS_BETWEEN_CHECKS 10000 // of SQLite's virtual machine

static bool bind_value(sqlite3_stmt *query, int place, const json_t *value)
{
    if (json_is_string(value))
        return sqlite3_bind_text64(query, place, json_string_value(value),
                                   json_string_length(value), SQLITE_STATIC,
                                   SQLITE_UTF8) == SQLITE_OK;
    if (json_is_real(value))
        return sqlite3_bind_double(query, place, json_real_value(value)) == SQLITE_OK;
    if (json_is_integer(value))
        return sqlite3_bind_int64(query, place, json_integer_value(value)) == SQLITE_OK;
    if (json_is_boolean(value))
        return sqlite3_bind_int(query, place, json_is_true(value)) == SQLITE_OK;
    return json_is_null(value);
}

// The query borrows the values.
static bool bind_values(sqlite3_stmt *query, const json_t *values, Error *error)
{
    int count = sqlite3_bind_parameter_count(query);
    bool ok = json_is_array(values);
    if (ok && json_array_size(values) != (size_t)count)
        return error_input(error, "the query takes %d parameter%s, not %zu", count,
                           text_plural(count), json_array_size(values));
    for (int i = 0; ok && i < count; i++)
        ok = bind_value(query, i + 1, json_array_get(values, (size_t)i));
    return ok || error_input(error, "a parameter must be text, a finite 64-bit number or None");
}

static void add_bytes(BindingTable *table, int type, const void *data, size_t size)
{
    array_push(&table->cells,
               (BindingCell){type, (int32_t)size, .integer = (int64_t)table->heap.count});
    bytes_append(&table->heap, data, size);
}

static void add_value(BindingTable *table, sqlite3_stmt *query, int column)
{
    BindingCell cell = {sqlite3_column_type(query, column)};
    if (cell.type == SQLITE_TEXT || cell.type == SQLITE_BLOB) {
        const void *data = sqlite3_column_blob(query, column);
        add_bytes(table, cell.type, data, (size_t)sqlite3_column_bytes(query, column));
        return;
    }
    if (cell.type == SQLITE_FLOAT)
        cell.real = sqlite3_column_double(query, column);
    else
        cell.integer = sqlite3_column_int64(query, column);
    array_push(&table->cells, cell);
}

static bool fill(BindingTable *table, sqlite3_stmt *query, Error *error)
{
    int columns = sqlite3_column_count(query);
    table->column_count = (size_t)columns;
    for (int column = 0; column < columns; column++) {
        const char *name = sqlite3_column_name(query, column);
        add_bytes(table, SQLITE_TEXT, name, strlen(name));
    }
    while (query_step(query, error))
        for (int column = 0; column < columns; column++)
            add_value(table, query, column);
    return error->kind == ERROR_NONE;
}

static int is_cancelled(void *table)
{
    return ((BindingTable *)table)->is_cancelled;
}

// To pass over an episode in silence would give a wrong answer.
static void keep_fault(void *fault, const LoadedEpisode *loaded)
{
    loaded_episode_is_valid(loaded, ERROR_FAILED, fault);
}

bool binding_query(const Source *source, const char *sql, const char *parameters,
                   BindingTable *table, Error *error)
{
    C_LOCALE_SCOPE;
    Error fault = {0};
    sqlite3 *database =
        catalog_open(source, (CatalogRequest){false, &fault, keep_fault, .query = sql}, error);
    if (!database)
        return false;
    sqlite3_progress_handler(database, STEPS_BETWEEN_CHECKS, is_cancelled, table);
    if (fault.kind != ERROR_NONE)
        *error = fault;
    sqlite3_stmt *query =
        fault.kind == ERROR_NONE ? query_prepare(database, error, "%s", sql) : NULL;
    json_t *values = json_loads(parameters, JSON_ALLOW_NUL, NULL);
    bool ok = query && bind_values(query, values, error) && fill(table, query, error);
    sqlite3_finalize(query);
    json_decref(values);
    sqlite3_close(database);
    return ok;
}

void binding_table_free(BindingTable *table)
{
    array_free(&table->cells);
    array_free(&table->heap);
}
