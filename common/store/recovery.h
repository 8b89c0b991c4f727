// Crash recovery: cleans up after interrupted recordings. Only for the holder of the store's lock.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/model/rows.h"

// Marks a stored episode `incomplete` with the row's end reason, and the images that it still owed
// as dropped. Call it inside a transaction.
bool recovery_abandon_episode(sqlite3 *database, const EpisodeRow *episode, Error *error);

// Removes the episode's images that no row names. They may be cut short, or show unstored frames.
void recovery_remove_stray_images(sqlite3 *database, const char *store, const char *episode_id);

typedef struct Recovered {
    int episodes, folders;
} Recovered;

// Abandons every episode that is still `recording`. After a crash it also moves aside the image
// folders of episodes that have no row. They are not removed, in case it is the database that is
// wrong: an old copy, say.
bool recovery_run(sqlite3 *database, const char *store, bool after_crash, Recovered *found,
                  Error *error);
