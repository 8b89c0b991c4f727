// Reads episodes back as rows.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/rows.h"

typedef Array(FrameRow) FrameRows;

// An unknown id fails with ERROR_INPUT, and any other failure with ERROR_FAILED.
bool reader_episode(sqlite3 *database, const char *episode_id, EpisodeRow *episode, Error *error);

// Appends the episode's frames in order. Fails if one of them is missing.
bool reader_frames(sqlite3 *database, const EpisodeRow *episode, FrameRows *frames, Error *error);
