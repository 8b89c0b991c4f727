// Supervises the simtrace-capture processes: starts them, sends them jobs, and replaces one that
// dies or hangs. A job stays here until a worker answers for it, so a crash loses no image.
#pragma once

#include "common/base/files.h"
#include "server/core/server_io.h"
#include "server/net/buffered_pipe.h"

typedef struct CapturePool CapturePool;

// One process, from its start to its end.
typedef struct Worker {
    CapturePool *pool;
    int slot;
    uint32_t serial; // never 0, and never the same for two workers
    uv_process_t process;
    BufferedPipe stream; // its standard input and output
    int open_handles;
    List jobs; // sent and not answered, in order
    int64_t progress_ns;
    int open_streams;
    AssetSet assets; // that it has been sent
} Worker;

struct CapturePool {
    uv_loop_t *loop;
    const char *store;
    Path program;
    int size;
    struct {
        Worker *worker; // NULL until a new one may start
        int64_t start_after_ns;
    } slots[CAPTURE_WORKERS_MAX];
    List realtime, lockstep;      // jobs that no worker has yet
    int64_t realtime_lead_pixels; // beyond their share
    uint32_t started;
    int64_t restarts;
    int deaths_in_a_row; // with no job answered in between
    bool stopping;
};

// Borrows `store`. A pool of size 0 takes no jobs.
bool capture_pool_start(CapturePool *pool, uv_loop_t *loop, const char *store, int size,
                        Error *error);

void capture_pool_submit(CapturePool *pool, CaptureJob *job);
void capture_pool_close_stream(CapturePool *pool, CaptureStream *capture_stream);

// Hands out jobs and supervises the workers. Call it on every turn of the loop.
void capture_pool_update(CapturePool *pool, int64_t now_ns);

// Ends the workers, which have no jobs left. The loop runs until they have exited.
void capture_pool_stop(CapturePool *pool);
