// Parallel for: runs numbered pieces of work on a thread pool, and takes their results in order. So
// the outcome does not depend on the number of cores, and only one piece a thread is in memory.
#pragma once

#include <stddef.h>

#include "client/util/progress.h"
#include "common/base/error.h"

// `worker` is the thread's own memory. It starts zeroed, carries a result from `work` to `take`,
// and may keep scratch from one piece to the next.
typedef bool ParallelStep(void *context, void *worker, size_t index, Error *error);

typedef struct Parallel {
    size_t count;
    void *context;
    size_t worker_size;
    ParallelStep *work;            // runs beside other pieces
    ParallelStep *take;            // runs alone, in order of index; may be NULL
    void (*cleanup)(void *worker); // once for each thread, at the end; may be NULL
    Progress *progress;            // shows the pieces taken, and is erased at the end; may be NULL
    // No piece waits for an earlier one to end, so the failure that is reported may be any. It
    // needs `take` and `progress` to be NULL.
    bool in_any_order;
} Parallel;

// Stops at the first piece, in order, that fails, or when interrupted (interrupt.h). A step may
// call this in turn, and then gets each core that falls idle.
bool parallel_run(const Parallel *job, Error *error);
