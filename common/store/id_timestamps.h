// The times in the ids of episodes and matches. A clock that has been set back would repeat some
// that the store already has.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/base/map.h"

#define STAMP_SIZE 32

// A zeroed one has none taken.
typedef struct IdTimestamps {
    int64_t from_ms; // those before it are not known, and so none of them is free
    Map taken;       // by the hash of their text
} IdTimestamps;

// Writes "20260731T130243221Z".
void stamp_format(int64_t utc_ms, char text[STAMP_SIZE]);

// Finds the stamps that lie in the future, of which there are usually none. Free them in any case.
bool id_timestamps_load(IdTimestamps *stamps, sqlite3 *database, int64_t now_ms, Error *error);
void id_timestamps_free(IdTimestamps *stamps);

int64_t id_timestamps_first_free(const IdTimestamps *stamps, int64_t earliest_ms);
