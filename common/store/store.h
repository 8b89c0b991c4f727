// Opens a store's database. Close the connection with sqlite3_close.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"

// Only another writer, such as a sqlite3 shell inside a transaction, makes anyone wait long.
#define STORE_BUSY_TIMEOUT_MS 30000

// Anyone may read at any time, also from a folder that they cannot write, but not from another
// machine than a running daemon's. Only the database's owner leaves files beside it.
sqlite3 *store_open_for_reading(const char *store, Error *error);

// Whether SQLite finds every page in order, which reads them all. It gives up, and is false, once
// `should_stop` returns other than 0.
bool store_is_intact(sqlite3 *database, int (*should_stop)(void *unused));

// Says why nothing at `path` could be reached, from errno, and is false. `sought` is like "store".
bool store_is_out_of_reach(const char *path, const char *sought, Error *error);

// Fails for root in another user's store, where it would leave files that the owner cannot change.
bool store_check_writer(const char *store, Error *error);

// Fails, having changed nothing, if the folder cannot be written or holds a database that this
// program must not write.
bool store_check_folder(const char *store, Error *error);

// The same, but first creates the folder if it is missing, and replaces -wal and -shm files that
// another user has left.
bool store_prepare_folder(const char *store, Error *error);

// Only for the holder of the store's lock. Creates the database, or brings it up to date.
sqlite3 *store_open_for_writing(const char *store, Error *error);
