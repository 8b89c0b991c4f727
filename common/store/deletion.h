// Deletes episodes in steps, so that a long one neither holds up the writer nor needs a WAL of its
// size. An episode's own row goes first, and `pending_deletions` remembers the rest, also through a
// crash. All of this is for the store's writer.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/model/rows.h"

// These three run inside a transaction. What another episode shares is kept.
bool deletion_begin(sqlite3 *database, const EpisodeRow *episode, Error *error);

// Deletes some thousands of the pending rows, or else cuts some free pages off the database.
bool deletion_step(sqlite3 *database, bool *is_finished, Error *error);

// Begins a deletion, and leaves none of its rows pending.
bool deletion_run_whole(sqlite3 *database, const EpisodeRow *episode, Error *error);

// After the last step has committed, this shrinks the files. It waits for no reader: a later
// checkpoint does what one prevents.
void deletion_truncate_files(sqlite3 *database);

bool deletion_is_pending(sqlite3 *database);
