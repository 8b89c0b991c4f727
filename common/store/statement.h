// SQL statements whose :parameters and result columns are the fields of a struct.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/base/field.h"

#define STATEMENT_FIELDS_MAX 64

typedef struct Statement {
    sqlite3_stmt *handle;
    int parameter_count;
    const Field *parameters[STATEMENT_FIELDS_MAX]; // NULL where the caller binds
    const Field *columns[STATEMENT_FIELDS_MAX];    // NULL where the struct has no such field
} Statement;

// Every :parameter must be among the fields. Finalize the statement even if this fails.
bool statement_prepare(Statement *statement, sqlite3 *database, const char *sql,
                       const Field *fields, Error *error);
void statement_finalize(Statement *statement);

typedef struct StatementSpec {
    Statement *statement;
    const char *sql;
    const Field *fields;
} StatementSpec;

// Stops at the first that fails.
bool statements_prepare(const StatementSpec *specs, size_t count, sqlite3 *database, Error *error);

// Sets a $parameter, which keeps its value from run to run.
void statement_set(Statement *statement, const char *name, int64_t value);

// Sets $episode, which keeps its value from run to run.
void statement_set_episode(Statement *statement, int64_t episode_key);

// Runs a statement that returns nothing, with the fields of `row` as its parameters.
bool statement_run(Statement *statement, const void *row, Error *error);

// Starts a query. `row` must stay as it is until the query ends.
void statement_bind(Statement *statement, const void *row);

// Reads the query's next result into `row`, whose borrowed strings last until the next call.
// Returns false at the end, with `error->kind` at ERROR_NONE unless the query failed.
bool statement_next(Statement *statement, void *row, Error *error);

// Runs one or more statements once. `fields` and `row` may be NULL if there are no parameters.
bool sql_run(sqlite3 *database, const char *sql, const Field *fields, const void *row,
             Error *error);

// Like statement_next, for the first result of a query whose parameters are in `row` too.
bool sql_select_one(sqlite3 *database, const char *sql, const Field *fields, void *row,
                    Error *error);

// Whether a table would hold the same for both. SQLite reads -0.0 back as 0.0.
bool fields_are_equal(const Field *fields, const void *a, const void *b);

// Reports the connection's latest failure, and is false.
bool sql_failed(sqlite3 *database, Error *error);

// A virtual table over an array of structs, with a column for each field. Inserting from it
// takes one statement for the whole array, and a third less time than one for each row.

// Its fields are all numbers. The caller sets the rows before each statement that reads them.
typedef struct ArrayVtab {
    const Field *fields;
    size_t row_size;
    const void *rows;
    size_t count;
} ArrayVtab;

// Only this connection sees the table, and `vtab` must outlive its statements.
bool array_vtab_attach(ArrayVtab *vtab, sqlite3 *database, const char *table_name, Error *error);
