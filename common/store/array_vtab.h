// An array of structs that SQL can read as a table, with a column for each field. Inserting from it
// takes one statement for the whole array, and a third less time than one for each row.
#pragma once

#include "common/store/statement.h"

// Its fields are all numbers. The caller sets the rows before each statement that reads them.
typedef struct ArrayVtab {
    const Field *fields;
    size_t row_size;
    const void *rows;
    size_t count;
} ArrayVtab;

// Only this connection sees the table, and the feed must outlive its statements.
bool array_vtab_attach(ArrayVtab *vtab, sqlite3 *database, const char *table_name, Error *error);
