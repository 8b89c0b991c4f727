// Recovers from -wal and -shm files that another user's SQLite has left beside a store's database.
#pragma once

#include "common/base/error.h"

// Whether each of the two is absent, or this user may write it.
bool wal_files_are_writable(const char *store);

// Replaces those that this user may not write, and keeps every commit. That is safe only while no
// connection has the database open, for which it waits up to `wait_ms`.
bool wal_files_reclaim(const char *store, int wait_ms, Error *error);
