// Gives `layout_hash` and `layout_seed` to an episode that was recorded without them: by another
// engine, or into a store of format 1. Its own seed is then the lowest that is known to build its
// layout. Both functions leave an episode that has them as it is, and run no script.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/episode.h"

// From its scene and assets. Where there is no scene to decode, `course_hash` stands in.
void episode_fill_layout(Episode *episode);

// The same for a row of the store. `cache` starts
// zeroed, and keeps the assets from one call to the next. Free it with episode_free.
bool episode_fill_stored_layout(sqlite3 *database, EpisodeRow *row, Episode *cache, Error *error);
