// Has the writer take the steps of deletion.h, between its other jobs, until the deleted episodes'
// rows are gone and their space is back on the disk.
#pragma once

#include "common/store/writer.h"

typedef struct PurgeWaiter PurgeWaiter;
struct PurgeWaiter {
    Link link;
    void (*done)(PurgeWaiter *waiter, const Error *error);
};

// A zeroed one is idle.
typedef struct Purge {
    StoreWriter *writer;
    StoreJob job;
    bool is_running, is_finished;
    bool is_stopping; // it takes no further step, unless someone waits
    List waiters;     // whose deletions came before the step that is out
    List later_waiters;
} Purge;

// `waiter`, which may be NULL, is called once all that has been deleted so far is purged.
void purge_request(Purge *purge, StoreWriter *writer, PurgeWaiter *waiter);
