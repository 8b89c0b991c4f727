// The checks for rows that another program has deleted from a store.
#pragma once

#include <sqlite3.h>

#include "client/doctor/checks.h"

void doctor_check_deletions(CheckList *check_list, const char *store, sqlite3 *database,
                            bool is_served);
