#include "server/daemon/records.h"

#include "common/store/record.h"
#include "common/store/statement.h"
#include "common/store/store.h"

typedef struct Errand {
    uv_work_t work;
    Daemon *daemon;
    RecordsRead *read;
    void (*done)(void *object);
    void *object;
} Errand;

static void run(uv_work_t *work)
{
    Errand *errand = CONTAINER_OF(work, Errand, work);
    Error error;
    sqlite3 *database = store_open_for_reading(errand->daemon->config.store, &error);
    bool is_open = database && sql_run(database, "BEGIN", NULL, NULL, &error);
    errand->read(errand->object, is_open ? database : NULL, &error);
    sqlite3_close(database);
}

static void finish(uv_work_t *work, int status)
{
    (void)status;
    Errand *errand = CONTAINER_OF(work, Errand, work);
    errand->daemon->loads_running--;
    errand->done(errand->object);
    free(errand);
}

void records_read(Daemon *daemon, RecordsRead *read, void (*done)(void *object), void *object)
{
    Errand *errand = memory_new(1, sizeof *errand);
    *errand = (Errand){.daemon = daemon, read, done, object};
    daemon->loads_running++;
    uv_queue_work(&daemon->loop, &errand->work, run, finish);
}

static void read_record(void *object, sqlite3 *database, const Error *error)
{
    RecordJob *job = object;
    if (!database)
        job->error = *error;
    else if (record_read_episode(database, job->episode, &job->error))
        record_read_match(database, &job->episode->row, &job->match_record, &job->error);
}

static void give_record(void *object)
{
    RecordJob *job = object;
    record_job_delegate_execute(&job->on_done, job);
}

void records_load(Daemon *daemon, RecordJob *job)
{
    records_read(daemon, read_record, give_record, job);
}
