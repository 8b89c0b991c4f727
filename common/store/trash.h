// Where the images of deleted episodes wait to be removed. Some disks take milliseconds for each
// file, and the writer's thread must not keep running episodes' rows waiting that long. It is in
// STORE/incoming, which is no part of the recordings, and only the store's daemon uses it.
#pragma once

#include "common/base/error.h"

// Moves the episode's folder there at once. If it cannot, the folder stays where it is.
void trash_take(const char *store, const char *episode_id);

// Removes what it holds of one episode, or with NULL of all.
bool trash_empty(const char *store, const char *episode_id, Error *error);
