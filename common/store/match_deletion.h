// Deletes the rows of matches that have no episode. Those that a branch shares stay.
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "common/base/error.h"

// Deletes about `budget` of its actor rows and actions, and takes their number off it. It is below
// 0 afterwards if some may be left. Does nothing if the match has an episode.
bool match_delete_some(sqlite3 *database, const char *match_id, int64_t *budget, Error *error);

// The same for all of them, and its influences.
bool match_delete_if_unused(sqlite3 *database, const char *match_id, Error *error);

// The same for every match that has actor rows or actions.
bool match_delete_all_unused(sqlite3 *database, Error *error);
