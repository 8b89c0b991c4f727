// Puts right what an interrupted recording leaves behind. Only for the holder of the store's lock.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/rows.h"

// Marks a stored episode `incomplete` with the row's end reason, and the images that it still owed
// as dropped. Call it inside a transaction.
bool recovery_abandon_episode(sqlite3 *database, const EpisodeRow *episode, Error *error);

// Removes the episode's images that no row names. They may be cut short, or show unstored frames.
void recovery_remove_stray_images(sqlite3 *database, const char *store, const char *episode_id);

// Abandons every episode that is still `recording`, and counts them. After a crash it also removes
// the image folders of episodes that have no row.
bool recovery_run(sqlite3 *database, const char *store, bool after_crash, int *abandoned,
                  Error *error);
