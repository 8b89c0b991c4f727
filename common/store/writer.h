// The one thread that writes a store's database, so that nobody else waits for the disk. Group
// commit: jobs that arrive together share a transaction, and so a sync.
#pragma once

#include "common/store/job.h"

typedef struct StoreWriter StoreWriter;

// Called on the writer's thread when there are finished jobs to collect.
typedef void (*StoreWriterWake)(void *context);

// Takes over the connection, also when it fails. Borrows `store`.
StoreWriter *store_writer_start(sqlite3 *database, const char *store, StoreWriterWake wake,
                                void *context, Error *error);

// Never blocks. The callers apply backpressure, by waiting for their jobs to come back.
void store_writer_submit(StoreWriter *writer, StoreJob *job);

// Executes `on_done` of each finished job, in the order of submission, on the calling thread.
void store_writer_collect(StoreWriter *writer);

// Finishes and collects every job, checkpoints the WAL, and frees the writer.
void store_writer_stop(StoreWriter *writer);
