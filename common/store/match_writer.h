// Stores a match's actor rows and actions in the tables of match_tables.sql, with their keyframes.
#pragma once

#include "common/store/interleave.h"
#include "common/store/keyframe_writer.h"

#define STYLE_CACHE_SIZE 16384

typedef struct MatchWriter {
    sqlite3 *database;
    Statement select_segment, insert_segment;
    Statement select_name, insert_name, select_style, select_last_style, insert_style;
    Statement insert_pose, insert_velocity, insert_pose_range, insert_action;
    SpanWriter pose_spans, action_spans;
    KeyframeWriter keyframes;
    // By a hash of the style: a number that it may have. The store is asked whether it does.
    int32_t style_cache[STYLE_CACHE_SIZE];
} MatchWriter;

// The owner of the connection finalizes the statements.
bool match_writer_prepare(MatchWriter *writer, sqlite3 *database, Error *error);

// Adds the batch's actor rows and actions to the episode's match. They are whole frames, in order.
// It skips the frames that the match has already, since each of its episodes reports them. A
// branch shares its parent's rows for as long as they are the same.
bool match_writer_append(MatchWriter *writer, const EpisodeRow *episode, const RowBatch *rows,
                         Interleaving interleaving, Error *error);

// Gives a match that has no rows yet those of the episode's parent before that frame. Fails if the
// parent has been deleted.
bool match_writer_inherit(MatchWriter *writer, const EpisodeRow *episode, int32_t end_frame,
                          Error *error);
