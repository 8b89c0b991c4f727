// Where an episode's frames and events, and a match's actions and ranges of poses, lie in their
// tables, which are ordered by `row_key`.
//
// The key is usually the owner's own, so that its rows are clustered. With many realtime episodes
// that would rewrite several pages of each, twice a second. Their rows are interleaved instead: the
// high half of the key counts periods of INTERLEAVE_TICKS, so a period's rows of all episodes are
// appended together. The key follows from the frame's number and a RowSpan, so there is no index.
//
// The views `frame_rows`, `event_rows`, `action_rows` and `actor_pose_ranges` hide this. They are
// plain aliases of the tables, which is faster, until the store has interleaved rows.
#pragma once

#include "common/store/statement.h"

// interleave.sql has this number too.
#define INTERLEAVE_TICKS 15
#define NEVER_INTERLEAVED INT32_MAX
// Nearly 13 days. It bounds `frame_numbers`, whatever an imported file claims.
#define STORED_MATCH_FRAMES_MAX 33554432

// A row of `episode_spans`, `action_spans` or `pose_spans`.
typedef struct RowSpan {
    int64_t owner_key;
    int32_t end_frame;        // no row has this frame or a later one
    int32_t interleaved_from; // a frame, or NEVER_INTERLEAVED
    int64_t tick_offset;      // the server's tick minus the frame that it stepped
} RowSpan;

extern const Field ROW_SPAN_FIELDS[];

static inline int64_t row_span_key(const RowSpan *span, int32_t frame)
{
    int64_t period =
        frame < span->interleaved_from ? 0 : (frame + span->tick_offset) / INTERLEAVE_TICKS;
    return period * (INT64_C(1) << 32) + span->owner_key;
}

// What a batch asks for. Zeroed, it leaves the layout as it is.
typedef struct Interleaving {
    bool is_wanted;
    int64_t tick_offset;
} Interleaving;

typedef struct SpanWriter {
    Statement select, replace, select_next_number, insert_numbers;
} SpanWriter;

// `table` has the spans. The connection's owner finalizes the statements.
bool span_writer_prepare(SpanWriter *writer, sqlite3 *database, const char *table, Error *error);

// Makes the owner's span reach `end_frame`, and gives it. Call it before inserting a batch.
bool span_writer_extend(SpanWriter *writer, int64_t owner_key, int32_t end_frame,
                        Interleaving interleaving, RowSpan *span, Error *error);

// Creates or replaces the views, with the columns that their tables have now.
bool interleave_create_views(sqlite3 *database, Error *error);
