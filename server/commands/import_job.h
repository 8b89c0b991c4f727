// One `import` or `set_images` request, which import.c queues and long_import.c may take over.
#pragma once

#include "common/store/import_parts.h"
#include "common/store/staging.h"
#include "server/commands/handlers.h"

typedef enum ImportStage {
    IMPORT_QUEUED,
    IMPORT_LOADING,
    IMPORT_LOADED,
    IMPORT_STORING,
} ImportStage;

typedef struct ImportJob {
    Link link; // in the context's `imports`
    CommandContext *context;
    Request *request;
    ImportStage stage;
    uv_work_t work;

    const char *staging_dir_name; // borrowed from the request
    json_int_t staged;
    StagingDir staging_dir;
    bool holds_staging_dir; // so that no sweep takes the files if the sender dies
    Path files;
    Episode episode;
    StoreJob job; // owns its rows and images, and borrows the rest from `episode`

    // Only for an episode of more than one part.
    bool is_long;
    int attempts;
    PartCursor cursor;
    StoreJob change; // of its entry in `unfinished_imports`
    bool has_begun;
    PurgeWaiter purge_waiter;
} ImportJob;

// Replies with the job's outcome, frees it, and starts those that waited for it.
void import_job_finish(ImportJob *import);

// Checks and stores a long episode in steps, so that neither the loop nor the writer waits for it.
// No other import may be storing until it finishes.
void long_import_start(ImportJob *import);
