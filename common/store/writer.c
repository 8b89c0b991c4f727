#include "common/store/writer.h"

#include <errno.h>
#include <pthread.h>

#include "common/base/clock.h"

// Commits are at least this far apart, so that a busy store syncs seldom and a quiet one at once.
// Each rewrites the last page of every table and index, so many episodes at a time wait longer.
#define COMMIT_SPACING_MS 20
#define BUSY_COMMIT_SPACING_MS 60
#define BUSY_JOB_COUNT 16
#define CHECKPOINT_WAIT_MS 1000

struct StoreWriter {
    JobRunner runner;
    StoreWriterWake wake;
    void *context;
    pthread_t thread;

    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t has_work, is_stopping;
    List waiting, finished;
    bool stopping;
};

// Waits for jobs. Returns false once there will be no more.
static bool take_jobs(StoreWriter *writer, List *jobs)
{
    pthread_mutex_lock(&writer->mutex);
    while (writer->waiting.count == 0 && !writer->stopping)
        pthread_cond_wait(&writer->has_work, &writer->mutex);
    list_splice(jobs, &writer->waiting);
    pthread_mutex_unlock(&writer->mutex);
    return jobs->count > 0;
}

static void sleep_until(StoreWriter *writer, int64_t until_ns)
{
    const struct timespec until = {until_ns / NS_PER_S, until_ns % NS_PER_S};
    pthread_mutex_lock(&writer->mutex);
    while (!writer->stopping && clock_now_ns() < until_ns)
        pthread_cond_clockwait(&writer->is_stopping, &writer->mutex, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&writer->mutex);
}

static void *write_jobs(void *argument)
{
    StoreWriter *writer = argument;
    pthread_setname_np(pthread_self(), "store-writer");
    for (List jobs = {0}; take_jobs(writer, &jobs);) {
        int64_t started_ns = clock_now_ns();
        int spacing_ms = jobs.count < BUSY_JOB_COUNT ? COMMIT_SPACING_MS : BUSY_COMMIT_SPACING_MS;
        job_runner_run(&writer->runner, &jobs);

        pthread_mutex_lock(&writer->mutex);
        list_splice(&writer->finished, &jobs);
        pthread_mutex_unlock(&writer->mutex);
        writer->wake(writer->context);

        sleep_until(writer, started_ns + spacing_ms * NS_PER_MS);
    }
    return NULL;
}

static void destroy(StoreWriter *writer)
{
    job_runner_close(&writer->runner);
    sqlite3_close(writer->runner.database);
    pthread_cond_destroy(&writer->has_work);
    pthread_cond_destroy(&writer->is_stopping);
    pthread_mutex_destroy(&writer->mutex);
    free(writer);
}

StoreWriter *store_writer_start(sqlite3 *database, const char *store, StoreWriterWake wake,
                                void *context, Error *error)
{
    StoreWriter *writer = memory_new(1, sizeof *writer);
    writer->wake = wake;
    writer->context = context;
    pthread_mutex_init(&writer->mutex, NULL);
    pthread_cond_init(&writer->has_work, NULL);
    pthread_cond_init(&writer->is_stopping, NULL);
    if (job_runner_open(&writer->runner, database, store, error)) {
        int cause = pthread_create(&writer->thread, NULL, write_jobs, writer);
        if (cause == 0)
            return writer;
        error_set(error, ERROR_FAILED, "cannot start the writer thread: %s",
                  cause == EAGAIN ? "out of memory, or of processes" : strerror(cause));
    }
    destroy(writer);
    return NULL;
}

void store_writer_submit(StoreWriter *writer, StoreJob *job)
{
    pthread_mutex_lock(&writer->mutex);
    list_append(&writer->waiting, &job->link);
    pthread_mutex_unlock(&writer->mutex);
    pthread_cond_signal(&writer->has_work);
}

void store_writer_collect(StoreWriter *writer)
{
    List jobs = {0};
    pthread_mutex_lock(&writer->mutex);
    list_splice(&jobs, &writer->finished);
    pthread_mutex_unlock(&writer->mutex);
    for (StoreJob *job; (job = LIST_ITEM(list_pop(&jobs), StoreJob, link));)
        store_job_delegate_execute(&job->on_done, job);
}

void store_writer_stop(StoreWriter *writer)
{
    pthread_mutex_lock(&writer->mutex);
    writer->stopping = true;
    pthread_mutex_unlock(&writer->mutex);
    pthread_cond_signal(&writer->has_work);
    pthread_cond_signal(&writer->is_stopping);
    pthread_join(writer->thread, NULL);
    store_writer_collect(writer);

    // Closing does this only if nobody is reading. Without it a copy of the .db alone lacks rows.
    sqlite3_busy_timeout(writer->runner.database, CHECKPOINT_WAIT_MS);
    sqlite3_wal_checkpoint_v2(writer->runner.database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                              NULL);
    destroy(writer);
}
