// Reads the store on a thread of libuv's pool, so that no tick waits for the disk.
#pragma once

#include "server/daemon/daemon.h"

// `read` runs in one transaction, so that a delete cannot come between an episode and its rows. It
// gets no database, but the error, if the store cannot be opened. `done` then runs on the loop.
typedef void RecordsRead(void *object, sqlite3 *database, const Error *error);
void async_store_read(Daemon *daemon, RecordsRead *read, void (*done)(void *object), void *object);

// The core's port.
void async_store_load(Daemon *daemon, RecordJob *job);
