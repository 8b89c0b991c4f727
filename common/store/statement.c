#include "common/store/statement.h"

#include <errno.h>

#include <assert.h>

#include "common/base/text.h"

bool sql_failed(sqlite3 *database, Error *error)
{
    int code = sqlite3_errcode(database), cause = sqlite3_system_errno(database);
    if (code == SQLITE_NOMEM || (code == SQLITE_IOERR && cause == ENOMEM))
        memory_note_shortage();
    // From vfs.c.
    if (sqlite3_extended_errcode(database) == SQLITE_IOERR_DATA)
        return error_failed(error, "another program changed the database while it was being read. "
                                   "Try again");
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0)
        return error_failed(error, "%s (%s)", sqlite3_errmsg(database), strerror(cause));
    return error_failed(error, "%s", sqlite3_errmsg(database));
}

static void match_fields(Statement *statement, const Field *fields)
{
    int column_count = MIN(sqlite3_column_count(statement->handle), STATEMENT_FIELDS_MAX);
    for (int i = 0; i < column_count; i++) {
        const char *name = sqlite3_column_name(statement->handle, i);
        statement->columns[i] = field_find(fields, name, strlen(name));
    }
    statement->parameter_count = sqlite3_bind_parameter_count(statement->handle);
    assert(statement->parameter_count <= STATEMENT_FIELDS_MAX);
    for (int i = 0; i < statement->parameter_count; i++) {
        const char *name = sqlite3_bind_parameter_name(statement->handle, i + 1);
        if (name[0] == ':') {
            statement->parameters[i] = field_find(fields, name + 1, strlen(name + 1));
            assert(statement->parameters[i]);
        }
    }
}

// Prepares the first statement of *sql, and moves *sql past it.
static bool prepare_next(Statement *statement, sqlite3 *database, const char **sql,
                         const Field *fields, Error *error)
{
    *statement = (Statement){0};
    if (sqlite3_prepare_v2(database, *sql, -1, &statement->handle, sql) != SQLITE_OK)
        return sql_failed(database, error);
    if (fields)
        match_fields(statement, fields);
    return true;
}

bool statement_prepare(Statement *statement, sqlite3 *database, const char *sql,
                       const Field *fields, Error *error)
{
    return prepare_next(statement, database, &sql, fields, error);
}

void statement_finalize(Statement *statement)
{
    sqlite3_finalize(statement->handle);
    statement->handle = NULL;
}

bool statements_prepare(const StatementSpec *specs, size_t count, sqlite3 *database, Error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!statement_prepare(specs[i].statement, database, specs[i].sql, specs[i].fields, error))
            return false;
    return true;
}

void statement_set(Statement *statement, const char *name, int64_t value)
{
    sqlite3_reset(statement->handle);
    sqlite3_bind_int64(statement->handle, sqlite3_bind_parameter_index(statement->handle, name),
                       value);
}

void statement_set_episode(Statement *statement, int64_t episode_key)
{
    statement_set(statement, "$episode", episode_key);
}

bool fields_are_equal(const Field *fields, const void *a, const void *b)
{
    for (const Field *field = fields; field->name; field++) {
        if (field->type == FIELD_DOUBLE
                ? field_get(field, a).as_double != field_get(field, b).as_double
            : field->type == FIELD_FLOAT
                ? field_get(field, a).as_float != field_get(field, b).as_float
                : !field_is_equal(field, a, b))
            return false;
    }
    return true;
}

static int bind_field(sqlite3_stmt *handle, int index, const Field *field, const void *row)
{
    switch (field->type) {
    case FIELD_BOOL:
        return sqlite3_bind_int(handle, index, field_get(field, row).as_bool);
    case FIELD_INT32:
        return sqlite3_bind_int(handle, index, field_get(field, row).as_int32);
    case FIELD_INT64:
    case FIELD_HASH:
        return sqlite3_bind_int64(handle, index, field_get(field, row).as_int64);
    case FIELD_FLOAT:
        return sqlite3_bind_double(handle, index, field_get(field, row).as_float);
    case FIELD_DOUBLE:
        return sqlite3_bind_double(handle, index, field_get(field, row).as_double);
    case FIELD_TEXT:
        return sqlite3_bind_text(handle, index, &FIELD_VALUE(char, row, field), -1, SQLITE_STATIC);
    case FIELD_STRING:
        return sqlite3_bind_text(handle, index, FIELD_VALUE(const char *, row, field), -1,
                                 SQLITE_STATIC);
    case FIELD_ENUM:
        return sqlite3_bind_text(handle, index, field->names[FIELD_VALUE(unsigned, row, field)], -1,
                                 SQLITE_STATIC);
    case FIELD_CODEC:
        return sqlite3_bind_text(handle, index,
                                 field->codec->format(&FIELD_VALUE(char, row, field)).text, -1,
                                 SQLITE_TRANSIENT);
    case FIELD_SPAN:
        break;
    }
    return SQLITE_MISUSE;
}

void statement_bind(Statement *statement, const void *row)
{
    sqlite3_reset(statement->handle);
    for (int i = 0; i < statement->parameter_count; i++) {
        if (statement->parameters[i] &&
            bind_field(statement->handle, i + 1, statement->parameters[i], row) != SQLITE_OK)
            assert(!"a field that cannot be bound");
    }
}

// Returns false if the column holds something that the field cannot.
static bool read_field(sqlite3_stmt *handle, int index, const Field *field, void *row)
{
    int type = sqlite3_column_type(handle, index);
    if (field->type == FIELD_TEXT || field->type == FIELD_ENUM) {
        const char *text =
            type == SQLITE_NULL ? "" : (const char *)sqlite3_column_text(handle, index);
        if (field->type == FIELD_TEXT)
            return text_copy(&FIELD_VALUE(char, row, field), field->size, text);
        int value = text_index(field->names, text);
        FIELD_VALUE(unsigned, row, field) = (unsigned)MAX(value, 0);
        return value >= 0;
    }
    if (field->type == FIELD_CODEC)
        return (type == SQLITE_TEXT || type == SQLITE_NULL) &&
               field->codec->parse(
                   type == SQLITE_NULL ? "" : (const char *)sqlite3_column_text(handle, index),
                   &FIELD_VALUE(char, row, field));
    if (field->type == FIELD_STRING) {
        FIELD_VALUE(const char *, row, field) = (const char *)sqlite3_column_text(handle, index);
        return type == SQLITE_TEXT;
    }
    if (type == SQLITE_NULL && field->nullable)
        return field_set(field, row, (FieldNumber){0});
    if (field->type == FIELD_FLOAT || field->type == FIELD_DOUBLE) {
        FieldNumber value = {.as_double = sqlite3_column_double(handle, index)};
        if (field->type == FIELD_FLOAT)
            value.as_float = (float)value.as_double;
        return type == SQLITE_FLOAT && field_set(field, row, value);
    }
    int64_t integer = sqlite3_column_int64(handle, index);
    if (field->type == FIELD_BOOL)
        integer = integer != 0;
    return type == SQLITE_INTEGER && field->type != FIELD_SPAN &&
           (field->type != FIELD_INT32 || integer == (int32_t)integer) &&
           field_set(field, row, (FieldNumber){.as_int64 = integer});
}

// Ends the run, so that the statement holds no lock. Returns whether it had succeeded.
static bool finish(Statement *statement, Error *error)
{
    return sqlite3_reset(statement->handle) == SQLITE_OK ||
           sql_failed(sqlite3_db_handle(statement->handle), error);
}

bool statement_run(Statement *statement, const void *row, Error *error)
{
    statement_bind(statement, row);
    sqlite3_step(statement->handle);
    return finish(statement, error);
}

bool statement_next(Statement *statement, void *row, Error *error)
{
    error->kind = ERROR_NONE;
    if (sqlite3_step(statement->handle) != SQLITE_ROW) {
        finish(statement, error);
        return false;
    }
    for (int i = 0; i < STATEMENT_FIELDS_MAX; i++) {
        const Field *field = statement->columns[i];
        if (field && !read_field(statement->handle, i, field, row)) {
            sqlite3_reset(statement->handle);
            return error_failed(error, "a row has an impossible value for %s", field->name);
        }
    }
    return true;
}

bool sql_run(sqlite3 *database, const char *sql, const Field *fields, const void *row, Error *error)
{
    bool ok = true;
    while (ok && *sql) {
        Statement statement;
        // What follows the last statement prepares to nothing.
        ok = prepare_next(&statement, database, &sql, fields, error) &&
             (!statement.handle || statement_run(&statement, row, error));
        statement_finalize(&statement);
    }
    return ok;
}

bool sql_select_one(sqlite3 *database, const char *sql, const Field *fields, void *row,
                    Error *error)
{
    Statement query;
    bool found = statement_prepare(&query, database, sql, fields, error);
    if (found) {
        statement_bind(&query, row);
        found = statement_next(&query, row, error);
    }
    statement_finalize(&query);
    return found;
}

typedef struct VtabTable {
    sqlite3_vtab base;
    const ArrayVtab *vtab;
} VtabTable;

typedef struct VtabCursor {
    sqlite3_vtab_cursor base;
    const Field *fields;
    const char *row;
    size_t row_size, remaining;
} VtabCursor;

static int connect_table(sqlite3 *database, void *object, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message)
{
    (void)argc, (void)argv, (void)message;
    const ArrayVtab *vtab = object;
    Bytes sql = {0};
    for (const Field *field = vtab->fields; field->name; field++)
        bytes_format(&sql, "%s%s", field == vtab->fields ? "CREATE TABLE x(" : ",", field->name);
    bytes_append(&sql, ")", sizeof ")");
    int result = sqlite3_declare_vtab(database, (const char *)sql.items);
    array_free(&sql);
    if (result == SQLITE_OK) {
        VtabTable *table = memory_new(1, sizeof *table);
        table->vtab = vtab;
        *out = &table->base;
    }
    return result;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    *out = memory_new(1, sizeof(VtabCursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                      sqlite3_value **argv)
{
    (void)plan, (void)plan_text, (void)argc, (void)argv;
    const ArrayVtab *vtab = ((VtabTable *)base->pVtab)->vtab;
    *(VtabCursor *)base =
        (VtabCursor){*base, vtab->fields, vtab->rows, vtab->row_size, vtab->count};
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    VtabCursor *cursor = (VtabCursor *)base;
    cursor->row += cursor->row_size;
    cursor->remaining--;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((VtabCursor *)base)->remaining == 0;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int index)
{
    const VtabCursor *cursor = (VtabCursor *)base;
    const Field *field = &cursor->fields[index];
    if (field->type == FIELD_DOUBLE)
        sqlite3_result_double(result, field_get(field, cursor->row).as_double);
    else if (field->type == FIELD_FLOAT)
        sqlite3_result_double(result, field_get(field, cursor->row).as_float);
    else if (field->type == FIELD_BOOL)
        sqlite3_result_int(result, field_get(field, cursor->row).as_bool);
    else if (field->type == FIELD_INT32)
        sqlite3_result_int(result, field_get(field, cursor->row).as_int32);
    else if (field->type == FIELD_INT64 || field->type == FIELD_HASH)
        sqlite3_result_int64(result, field_get(field, cursor->row).as_int64);
    else
        return SQLITE_MISMATCH;
    return SQLITE_OK;
}

bool array_vtab_attach(ArrayVtab *vtab, sqlite3 *database, const char *table_name, Error *error)
{
    // Without xCreate the module is a table of the same name, and leaves no trace in the file.
    static const sqlite3_module MODULE = {
        .xConnect = connect_table,
        .xDisconnect = disconnect_table,
        .xBestIndex = plan_scan,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_scan,
        .xNext = advance,
        .xEof = is_at_end,
        .xColumn = give_column,
    };
    return sqlite3_create_module(database, table_name, &MODULE, vtab) == SQLITE_OK ||
           sql_failed(database, error);
}
