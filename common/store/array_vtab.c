#include "common/store/array_vtab.h"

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
        sqlite3_result_double(result, FIELD_VALUE(double, cursor->row, field));
    else if (field->type == FIELD_FLOAT)
        sqlite3_result_double(result, FIELD_VALUE(float, cursor->row, field));
    else if (field->type == FIELD_BOOL)
        sqlite3_result_int(result, FIELD_VALUE(bool, cursor->row, field));
    else if (field->type == FIELD_INT32)
        sqlite3_result_int(result, FIELD_VALUE(int32_t, cursor->row, field));
    else if (field->type == FIELD_INT64 || field->type == FIELD_HASH)
        sqlite3_result_int64(result, FIELD_VALUE(int64_t, cursor->row, field));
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
