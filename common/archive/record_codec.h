// The tables in one record of a bundle, as bytes before compression: the size of an index, the
// index, and the columns that it lists. docs/reference/bundles.md has the layout.
#pragma once

#include "common/base/error.h"
#include "common/store/row_source.h"

// The most that a record may take, both as rows in memory and as bytes.
#define RECORD_MAX_BYTES ((size_t)128 * 1024 * 1024)

// Names one of the bundle's chunks, by its position among them.
typedef struct ChunkRow {
    int32_t first_frame; // of a keyframe, its world frame
    int32_t chunk;
} ChunkRow;

typedef Array(ChunkRow) ChunkRows;

// Where an episode's rows are. Each list is in order of frame.
typedef struct ChunkIndex {
    ChunkRows frames, match, keyframes;
} ChunkIndex;

void chunk_index_free(ChunkIndex *index);

typedef struct RecordTables {
    EpisodeRow *episode; // borrowed; NULL in a chunk, which may have no such table
    Bytes scene;
    RowBatch rows;
    ChunkIndex index;
} RecordTables;

void record_tables_free(RecordTables *tables);

// Appends to `out`. Fails, and says why, if record_decode would not accept the bytes.
bool record_encode(Bytes *out, const RecordTables *tables, Error *error);

// Fills in empty tables, but for the `skipped` ones, from bytes that may come from anyone. Free
// them in any case. A table or a column that this program does not know fails with ERROR_FAILED,
// and damage with ERROR_INPUT.
bool record_decode(Span bytes, MatchTables skipped, RecordTables *tables, Error *error);

// A column holds changes from the row before, which are small only within one actor or pawn. So a
// chunk of a match is encoded in order of owner, and read in order of frame.
void match_rows_sort_by_owner(RowBatch *rows);
void match_rows_sort_by_frame(RowBatch *rows);
