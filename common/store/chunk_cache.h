// For a reader that makes several passes over each of many episodes, most of which are short.
#pragma once

#include "common/store/episode.h"

// Reads the episode's first few chunks now, and serves them from memory until it is freed. A chunk
// that cannot be read is left to fail when it is asked for. No other thread may be reading it.
void episode_cache_first_chunks(Episode *episode);
