#include "server/commands/purge.h"

#include "common/base/log.h"
#include "common/store/deletion.h"

static bool take_step(sqlite3 *database, StoreJob *job, Error *error)
{
    return deletion_step(database, &CONTAINER_OF(job, Purge, job)->is_finished, error);
}

static bool truncate_if_finished(sqlite3 *database, StoreJob *job, Error *error)
{
    (void)error;
    if (CONTAINER_OF(job, Purge, job)->is_finished)
        deletion_truncate_files(database);
    return true;
}

static void submit_step(Purge *purge)
{
    list_splice(&purge->waiters, &purge->later_waiters);
    purge->is_running = true;
    store_writer_submit(purge->writer, &purge->job);
}

static void on_step_taken(void *object, StoreJob *job)
{
    Purge *purge = object;
    bool failed = job->error.kind != ERROR_NONE, has_ended = failed || purge->is_finished;
    if (failed && purge->waiters.count == 0)
        log_warning("cannot remove the rows of deleted episodes: %s", job->error.message);
    for (PurgeWaiter *waiter;
         has_ended && (waiter = LIST_ITEM(list_pop(&purge->waiters), PurgeWaiter, link));)
        waiter->done(waiter, &job->error);
    purge->is_running = false;
    if (purge->waiters.count + purge->later_waiters.count > 0 || !(has_ended || purge->is_stopping))
        submit_step(purge);
}

void purge_request(Purge *purge, StoreWriter *writer, PurgeWaiter *waiter)
{
    if (waiter)
        list_append(&purge->later_waiters, &waiter->link);
    if (purge->is_running)
        return;
    purge->writer = writer;
    purge->job = (StoreJob){
        .kind = STORE_JOB_CHANGE, .change = take_step, .after_commit = truncate_if_finished};
    store_job_delegate_bind(&purge->job.on_done, on_step_taken, purge);
    submit_step(purge);
}
