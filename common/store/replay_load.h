// Reads what it takes to play an episode again. Call both in one transaction.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/episode.h"

// Fills in the row, the frames and the events of the episode whose id its row has. Fails if this
// program cannot replay it.
bool replay_read_episode(sqlite3 *database, Episode *episode, Error *error);

// Fills in the influences, assets and actions of that episode's match, as far as any of its
// episodes goes.
bool replay_read_match(sqlite3 *database, const EpisodeRow *episode, Episode *match, Error *error);
