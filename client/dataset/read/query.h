// Queries whose text comes, in whole or in part, from the user. They can only read.
#pragma once

#include <jansson.h>
#include <sqlite3.h>

#include "common/base/error.h"

// Formats the query as sqlite3_mprintf does. It must be exactly one statement. The caller finalizes
// it.
sqlite3_stmt *query_prepare(sqlite3 *database, Error *error, const char *format, ...);

// Returns false at the end, with `error->kind` at ERROR_NONE unless the query failed.
bool query_step(sqlite3_stmt *query, Error *error);

// The present row as an object. A blob becomes hexadecimal text, and an infinity null.
json_t *query_row_json(sqlite3_stmt *query);

// Takes over the query, which may be NULL after a failure. Returns its rows as a list of objects,
// or NULL if it fails.
json_t *query_rows_json(sqlite3_stmt *query, Error *error);

// A value of the present row as text that reads back to the same value; empty for NULL. The caller
// frees it.
char *query_text(sqlite3_stmt *query, int column);
