// Opens a store's database. Close the connection with sqlite3_close.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"

// Only another writer, such as a sqlite3 shell inside a transaction, makes anyone wait long.
#define STORE_BUSY_TIMEOUT_MS 30000

// Anyone may read at any time, also from a folder that they cannot write.
sqlite3 *store_open_for_reading(const char *store, Error *error);

// Whether SQLite finds every page in order, which reads them all. It gives up, and is false, once
// `should_stop` returns other than 0.
bool store_is_sound(sqlite3 *database, int (*should_stop)(void *unused));

// Creates the folder if it is missing. Fails, having changed nothing, if it cannot be written or
// holds a database that this program must not write.
bool store_prepare_folder(const char *store, Error *error);

// Only for the holder of the store's lock. Creates the database, or brings it up to date.
sqlite3 *store_open_for_writing(const char *store, Error *error);
