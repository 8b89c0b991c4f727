// Consistency checks for a store in which another program has deleted rows: orphaned rows and image
// folders, and episodes with missing rows.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/model/rows.h"

typedef struct EpisodeId {
    char text[ID_SIZE];
} EpisodeId;

typedef Array(EpisodeId) EpisodeIds;

typedef struct LeftoverRows {
    int64_t count;
    char tables[128]; // that have any, as "frame_data, scenes"
} LeftoverRows;

// Counts none while an import or a deletion is unfinished, since its rows have no episode.
bool leftovers_count_rows(sqlite3 *database, LeftoverRows *rows, Error *error);

// For the store's writer, inside a transaction.
bool leftovers_delete_rows(sqlite3 *database, int64_t *count, Error *error);

// Adds the names in STORE/episodes that have no row. While a daemon runs, these include episodes
// whose first rows are still to be written.
bool leftovers_find_folders(sqlite3 *database, const char *store, EpisodeIds *ids, Error *error);

// Finds episodes that have lost frames, events, captures, their scene, influences or an asset,
// because another program deleted them. It only counts rows, so it is far quicker than validation.

// Adds their ids to `ids`, in order.
bool missing_rows_find(sqlite3 *database, EpisodeIds *ids, Error *error);
