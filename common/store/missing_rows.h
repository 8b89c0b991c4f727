// Finds episodes that have lost frames, events, captures, their scene, influences or an asset,
// because another program deleted them. It only counts rows, so it is far quicker than validation.
#pragma once

#include "common/store/leftovers.h"

// Adds their ids to `ids`, in order.
bool missing_rows_find(sqlite3 *database, EpisodeIds *ids, Error *error);
