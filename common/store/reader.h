// Reads episodes back as rows.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/rows.h"

// An unknown id fails with ERROR_INPUT, and any other failure with ERROR_FAILED.
bool reader_episode(sqlite3 *database, const char *episode_id, EpisodeRow *episode, Error *error);

// Appends the episode's frames and events, in order. Fails if a frame is missing.
bool reader_rows(sqlite3 *database, const EpisodeRow *episode, RowBatch *rows, Error *error);
