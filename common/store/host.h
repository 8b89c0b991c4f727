// Which machine a store's daemon runs on. SQLite's WAL index is shared memory, so a program that
// reaches the store from another machine, over a network file system, would read wrong rows.
#pragma once

#include "common/base/error.h"

// For the holder of the store's lock. Writes the record, which counts only while the returned
// descriptor is open: so not after a crash, and not in a copy. Returns -1 if it fails.
int host_record_create(const char *store, Error *error);

// Fails with ERROR_INPUT, naming the machine, if a daemon on another one has the store.
bool host_check(const char *store, Error *error);
