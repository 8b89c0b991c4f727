// The steps are: begin (on the writer), check (on libuv's pool), and then for each part read (on
// the pool) and store (on the writer). See common/store/import_parts.h.
#include "common/store/episode_rows.h"
#include "server/commands/import_job.h"

// Each further one means that a deletion came in between.
#define ATTEMPTS_MAX 8

static void begin(ImportJob *import);

static void change_entry(ImportJob *import, bool (*change)(sqlite3 *, StoreJob *, Error *),
                         void (*done)(void *object, StoreJob *job))
{
    import->change = (StoreJob){.kind = STORE_JOB_CHANGE, .change = change};
    store_job_delegate_bind(&import->change.on_done, done, import);
    store_writer_submit(import->context->writer, &import->change);
}

// Giving up, and starting again

static void on_purged(PurgeWaiter *waiter, const Error *error)
{
    ImportJob *import = CONTAINER_OF(waiter, ImportJob, purge_waiter);
    StoreJob *job = &import->job;
    bool is_retried = job->error.kind == ERROR_NONE && job->admission == IMPORT_CHECK_DISTURBED;
    if (is_retried)
        job->error = import->change.error.kind != ERROR_NONE ? import->change.error : *error;
    if (is_retried && job->error.kind == ERROR_NONE && import->attempts < ATTEMPTS_MAX)
        begin(import);
    else
        import_job_finish(import);
}

static void on_discarded(void *object, StoreJob *change)
{
    (void)change;
    ImportJob *import = object;
    import->purge_waiter.done = on_purged;
    purge_request(&import->context->purge, import->context->writer, &import->purge_waiter);
}

static bool discard(sqlite3 *database, StoreJob *change, Error *error)
{
    (void)change;
    return unfinished_import_discard(database, error);
}

// If it may not, this removes what it has stored, and then finishes it or begins again.
static bool may_go_on(ImportJob *import)
{
    StoreJob *job = &import->job;
    if (job->error.kind == ERROR_NONE && job->admission == IMPORT_CHECK_GRANTED)
        return true;
    change_entry(import, discard, on_discarded);
    return false;
}

// Parts

static void read_part(uv_work_t *work)
{
    ImportJob *import = CONTAINER_OF(work, ImportJob, work);
    StoreJob *job = &import->job;
    Error error;
    if (!import_part_read(&import->episode, &import->cursor, &job->rows, &job->is_last_part,
                          &error))
        job->error = error;
}

static void store_part(uv_work_t *work, int status)
{
    (void)status;
    ImportJob *import = CONTAINER_OF(work, ImportJob, work);
    if (import->context->server->matches.stopping)
        error_set(&import->job.error, ERROR_FAILED,
                  "the daemon was stopped. Run the command again to finish");
    if (may_go_on(import))
        store_writer_submit(import->context->writer, &import->job);
}

static void on_part_stored(void *object, StoreJob *job)
{
    ImportJob *import = object;
    job->is_first_part = false;
    if (!may_go_on(import))
        return;
    if (job->is_last_part)
        import_job_finish(import);
    else
        uv_queue_work(import->context->loop, &import->work, read_part, store_part);
}

// Beginning

static void check(void *object, ConnectionPool *pool, const Error *failure)
{
    ImportJob *import = object;
    StoreJob *job = &import->job;
    import->cursor = (PartCursor){.match = episode_match_range(job->whole)};
    if (!pool) {
        job->error = *failure;
        return;
    }
    Error error;
    if (!(job->kind == STORE_JOB_IMPORT
              ? import_check_of_episode(pool, job->whole, &job->admission,
                                        &import->cursor.match.first, &error)
              : import_check_of_images(pool, job->whole, job->replaces, &job->admission, &error)))
        job->error = error;
}

static bool check_entry(sqlite3 *database, StoreJob *change, Error *error)
{
    return unfinished_import_stands(database, &CONTAINER_OF(change, ImportJob, change)->has_begun,
                                    error);
}

static void on_entry_checked(void *object, StoreJob *change)
{
    ImportJob *import = object;
    if (change->error.kind == ERROR_NONE && !import->has_begun) {
        import->job.error = (Error){0};
        import->job.admission = IMPORT_CHECK_DISTURBED;
    }
    may_go_on(import);
}

static void on_checked(void *object)
{
    ImportJob *import = object;
    StoreJob *job = &import->job;
    job->is_first_part = true;
    job->is_last_part = job->kind == STORE_JOB_SET_IMAGES;
    // A read also fails if what it compares with has just been deleted.
    if (job->error.kind != ERROR_NONE)
        change_entry(import, check_entry, on_entry_checked);
    else if (job->is_last_part)
        store_part(&import->work, 0);
    else if (may_go_on(import))
        uv_queue_work(import->context->loop, &import->work, read_part, store_part);
}

static bool add_entry(sqlite3 *database, StoreJob *change, Error *error)
{
    ImportJob *import = CONTAINER_OF(change, ImportJob, change);
    return unfinished_import_begin(database, &import->job.episode, &import->has_begun, error);
}

static void on_begun(void *object, StoreJob *change)
{
    ImportJob *import = object;
    import->job.error = change->error;
    import->job.admission = import->has_begun ? IMPORT_CHECK_GRANTED : IMPORT_CHECK_DISTURBED;
    if (may_go_on(import))
        command_read_store(import->context, check, on_checked, import);
}

static void begin(ImportJob *import)
{
    import->attempts++;
    change_entry(import, add_entry, on_begun);
}

void long_import_start(ImportJob *import)
{
    import->job.is_checked = true;
    store_job_delegate_bind(&import->job.on_done, on_part_stored, import);
    begin(import);
}
