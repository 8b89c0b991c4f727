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

// Unless `tidy`, the next holder is told that it follows a crash.
void store_lock_release(StoreLock *lock, bool cleanup);

// False once the store has been moved or deleted, when another daemon could take its path.
bool store_lock_is_in_place(const StoreLock *lock, const char *store);

// Not for the holder: closing any descriptor of the file would release its lock.
bool store_is_locked(const char *store);
