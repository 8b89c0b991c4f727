#include "server/daemon/async_store_read.h"

#include "common/store/replay_load.h"
#include "common/store/statement.h"
#include "common/store/store.h"

typedef struct ReadJob {
    uv_work_t work;
    Daemon *daemon;
    RecordsRead *read;
    void (*done)(void *object);
    void *object;
} ReadJob;

static void run(uv_work_t *work)
{
    ReadJob *task = CONTAINER_OF(work, ReadJob, work);
    Error error;
    sqlite3 *database = store_open_for_reading(task->daemon->config.store, &error);
    bool is_open = database && sql_run(database, "BEGIN", NULL, NULL, &error);
    task->read(task->object, is_open ? database : NULL, &error);
    sqlite3_close(database);
}

static void finish(uv_work_t *work, int status)
{
    (void)status;
    ReadJob *task = CONTAINER_OF(work, ReadJob, work);
    task->daemon->loads_running--;
    task->done(task->object);
    free(task);
}

void async_store_read(Daemon *daemon, RecordsRead *read, void (*done)(void *object), void *object)
{
    ReadJob *task = memory_new(1, sizeof *task);
    *task = (ReadJob){.daemon = daemon, read, done, object};
    daemon->loads_running++;
    uv_queue_work(&daemon->loop, &task->work, run, finish);
}

static void read_record(void *object, sqlite3 *database, const Error *error)
{
    RecordJob *job = object;
    if (!database)
        job->error = *error;
    else if (replay_read_episode(database, job->episode, &job->error))
        replay_read_match(database, &job->episode->row, &job->match_record, &job->error);
}

static void give_record(void *object)
{
    RecordJob *job = object;
    record_job_delegate_execute(&job->on_done, job);
}

void async_store_load(Daemon *daemon, RecordJob *job)
{
    async_store_read(daemon, read_record, give_record, job);
}
