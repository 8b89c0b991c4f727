// Reads episodes back as rows.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/connection_pool.h"
#include "common/store/episode.h"

// An unknown id fails with ERROR_INPUT, and any other failure with ERROR_FAILED.
bool reader_episode(sqlite3 *database, const char *episode_id, EpisodeRow *episode, Error *error);

// Reads an episode's row, influences, assets and scene, and gives it a source that reads its other
// rows from the pool: see stored_rows.h. Fails as reader_episode does. Free the episode in any
// case.
bool reader_open_episode(ConnectionPool *pool, const char *episode_id, Episode *episode,
                         Error *error);

// The same, but its rows are read on this connection, and so only by the connection's thread. It
// may be inside a transaction.
bool reader_open_episode_on(sqlite3 *database, const char *episode_id, Episode *episode,
                            Error *error);

// Adds its match's influences up to its end, and their assets.
bool reader_influences(sqlite3 *database, Episode *episode, Error *error);

// Appends its encoded scene, if the store has it.
bool reader_scene(sqlite3 *database, Episode *episode, Error *error);

// The episode that ends last. Leaves the row zeroed if the store has no such match.
bool reader_last_of_match(sqlite3 *database, const char *match_id, EpisodeRow *episode,
                          Error *error);
