// Prints a query's rows as they come, so that memory does not grow with their number.
#pragma once

#include <sqlite3.h>

#include "client/cli/command.h"

// Aligned columns, for people.
bool table_print(sqlite3_stmt *query, Error *error);
bool table_print_csv(sqlite3_stmt *query, Error *error);
// An array of objects, as the call's one document.
bool table_print_json(Command *call, sqlite3_stmt *query, Error *error);
