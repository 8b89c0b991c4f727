// The checks for rows that another program has deleted from a store.
#pragma once

#include <sqlite3.h>

#include "client/doctor/examination.h"

void examine_deletions(Examination *examination, const char *store, sqlite3 *database,
                       bool is_served);
