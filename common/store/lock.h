// Keeps a second daemon out of a store. The system releases the lock however its holder ends.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

typedef struct StoreLock {
    int descriptor;
    int host_record;
    Path host_path;
    bool after_crash; // the previous holder did not release it
} StoreLock;

// The error names the process that holds it, or its machine.
bool store_lock_acquire(StoreLock *lock, const char *store, Error *error);

// Without a clean shutdown, the next holder is told that it follows a crash.
void store_lock_release(StoreLock *lock, bool is_clean_shutdown);

// False once the store has been moved or deleted, when another daemon could take its path.
bool store_lock_is_in_place(const StoreLock *lock, const char *store);

// Not for the holder: closing any descriptor of the file would release its lock.
bool store_is_locked(const char *store);

// Which machine a store's daemon runs on. SQLite's WAL index is shared memory, so a program that
// reaches the store from another machine, over a network file system, would read wrong rows.

// For the holder of the store's lock. Writes the record, which counts only while the returned
// descriptor is open: so not after a crash, and not in a copy. Returns -1 if it fails.
int host_record_create(const char *store, Error *error);

// Fails with ERROR_INPUT, naming the machine, if a daemon on another one has the store.
bool host_check(const char *store, Error *error);
