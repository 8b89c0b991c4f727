// A long episode is imported in parts, a transaction each, and its own row comes last. Meanwhile
// `unfinished_imports` holds its key and its match's id. Whatever deletes rows that the import may
// rely on also removes that entry, and the import then starts again. There is one at a time.
#pragma once

#include <sqlite3.h>

#include "common/store/episode.h"

// A part ends with the chunk in which it reaches this many rows.
#define IMPORT_PART_ROWS 16384

// What is left to read: first the episode's chunks, and then its match's rows.
typedef struct PartCursor {
    int32_t next_chunk;
    FrameRange match;
} PartCursor;

// Replaces the batch with the next part. The last also has the influences.
bool import_part_read(const Episode *episode, PartCursor *cursor, RowBatch *rows, bool *is_last,
                      Error *error);

// These are for the store's writer.

// Adds the entry, and sets the row's key. `has_begun` is false if rows of an earlier import, or of
// a deleted episode of the match, are still there: then discard and purge first.
bool unfinished_import_begin(sqlite3 *database, EpisodeRow *episode, bool *has_begun, Error *error);

// Whether the entry is still there.
bool unfinished_import_stands(sqlite3 *database, bool *stands, Error *error);

// Removes the entry, and keeps its rows.
bool unfinished_import_end(sqlite3 *database, Error *error);

// Makes the entry, if there is one, a pending deletion: see deletion.h.
bool unfinished_import_discard(sqlite3 *database, Error *error);
