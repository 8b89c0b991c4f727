// Derives a match's keyframes from its stored rows. A stored keyframe holds no actors: it refers to
// the latest pose and the latest body of each. The writer keeps nothing between calls, so a
// transaction that is rolled back cannot mislead it.
#pragma once

#include "common/model/rows.h"
#include "common/store/statement.h"

typedef struct KeyframeWriter {
    Statement select_backlog, select_scene, select_keyframe_poses, select_later_poses, insert_run;
    Span scene; // the match's, if set. It is needed while the match has no episode.
} KeyframeWriter;

// The owner of the connection finalizes the statements.
bool keyframe_writer_prepare(KeyframeWriter *writer, sqlite3 *database, Error *error);

// Adds those that are due after the match's last one. `match_key` is that of its own segment.
bool keyframe_writer_update(KeyframeWriter *writer, const char *match_id, int64_t match_key,
                            Error *error);

// The same for every match, after a migration.
bool keyframes_update_all(sqlite3 *database, Error *error);
