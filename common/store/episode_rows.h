// Reads an episode's rows a chunk at a time, so that memory does not depend on its length. Any
// thread may read the same episode, each with its own batch or cursor. Any read can fail, since
// the rows are still in their file.
#pragma once

#include "common/scene/snapshot.h"
#include "common/store/episode.h"
#include "common/store/task_rows.h"

// Chunks

// At least 1.
int32_t episode_chunk_count(const Episode *episode);

// The first chunk also covers all frames below 0, and the last all beyond `frame_count`. So a pass
// over every chunk meets each row of a damaged episode.
FrameRange episode_chunk_range(const Episode *episode, int32_t index);

// Replaces the batch's rows with the frames, events and captures of that chunk.
bool episode_read_chunk(const Episode *episode, int32_t index, RowBatch *rows, Error *error);

// The world frames of the match's rows that belong to the episode: all up to its end.
FrameRange episode_match_range(const Episode *episode);

// Replaces the batch's rows with the first chunk of the match's rows in `remaining`, and takes its
// frames off that range. Call it while `remaining->first < remaining->end`.
bool episode_read_match(const Episode *episode, MatchTables tables, FrameRange *remaining,
                        RowBatch *rows, Error *error);

// Replaces the keyframe with the latest at or before that frame, or with KEYFRAME_AS_BUILT.
bool episode_read_keyframe(const Episode *episode, int32_t world_frame, Keyframe *keyframe,
                           Error *error);

// Replaces the snapshot with what takes the match's world, as it was after the snapshot's frame, to
// the episode's starting state. See start_snapshot.h.
bool episode_read_start(const Episode *episode, Snapshot *snapshot, Error *error);

// Single frames

// Holds the chunk of the frame that was last asked for. Start it as `{episode}`.
typedef struct FrameCursor {
    const Episode *episode;
    FrameRange range; // of `rows`
    RowBatch rows;
    bool has_task_rows; // anywhere in the chunk
} FrameCursor;

// One frame's rows. They last until the cursor moves to another chunk.
typedef struct FrameView {
    const FrameRow *frame;
    const EventRow *events;
    size_t event_count;
    const CaptureRow *capture; // NULL if no image was due
    size_t task_row_count;     // they follow the events
} FrameView;

// Frames may come in any order. Fails if the frame is missing.
bool frame_cursor_seek(FrameCursor *cursor, int32_t sim_frame, FrameView *view, Error *error);
// The observations and the instruction after a frame, or with -1 in the starting state. They last
// as a view does. Fails if an observation has no value.
bool frame_cursor_task(FrameCursor *cursor, int32_t sim_frame, TaskTexts *texts, Error *error);
void frame_cursor_free(FrameCursor *cursor);
// The memory that it holds.
size_t frame_cursor_bytes(const FrameCursor *cursor);
