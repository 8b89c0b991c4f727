// Where an episode's rows are read from, a chunk at a time: a store, a bundle, a folder or memory.
// This is for those who implement one. Readers use episode_rows.h.
#pragma once

#include "common/base/error.h"
#include "common/model/keyframe.h"

// An episode's frames, events and captures come in chunks of this many frames.
#define EPISODE_CHUNK_FRAMES 256
// A chunk of a match's rows ends with the frame in which it reaches this many, if not before. One
// from a bundle may have four times as many.
#define MATCH_CHUNK_ROWS 4096

typedef enum MatchTables {
    MATCH_ACTORS = 1 << 0,
    MATCH_ACTIONS = 1 << 1,
} MatchTables;

// From `first` up to, but not including, `end`.
typedef struct FrameRange {
    int32_t first, end;
} FrameRange;

typedef struct RowSource RowSource;

// Any thread may call the first three, and several at once. Each gets empty rows, and appends to
// them in order of frame. A source does not judge rows: it gives them as they are, gaps and all.
typedef struct RowSourceOps {
    // The frames, events and captures whose `sim_frame` is in the range, which is always that of
    // one chunk: see episode_chunk_range.
    bool (*read_chunk)(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error);
    // The match's rows whose `world_frame` is in the range. To keep the chunk small it may lower
    // `range->end`, but not to `range->first`. It never gives part of a frame.
    bool (*read_match)(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error);
    // The latest keyframe at or before the frame. It gets KEYFRAME_AS_BUILT, and may leave it so.
    // NULL if the source has none.
    bool (*read_keyframe)(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error);
    void (*close)(RowSource *source);
    // The memory that it keeps between reads. NULL if that is no more than an EpisodeRow.
    size_t (*held_bytes)(RowSource *source);
} RowSourceOps;

// The first member of each implementation's struct.
struct RowSource {
    const RowSourceOps *ops;
};

size_t row_source_bytes(RowSource *source);

// The first member of a source that changes or keeps another's chunks. The two functions are for
// its RowSourceOps, and give the match's rows as the inner source has them.
typedef struct WrappingSource {
    RowSource source;
    RowSource *inner;
} WrappingSource;

bool wrapping_source_read_match(RowSource *source, MatchTables tables, FrameRange *range,
                                RowBatch *rows, Error *error);
bool wrapping_source_read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe,
                                   Error *error);

// Takes over the batch's arrays, all but its influences. Each is in order of frame.
RowSource *row_source_in_memory(RowBatch *rows);
