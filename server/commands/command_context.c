#include "server/commands/command_context.h"

typedef struct ReadJob {
    uv_work_t work;
    CommandContext *context;
    RecordsRead *read;
    void (*done)(void *object);
    void *object;
} ReadJob;

static void run(uv_work_t *work)
{
    ReadJob *task = CONTAINER_OF(work, ReadJob, work);
    Error error;
    ConnectionPool *pool = connection_pool_open(task->context->readable_store, &error);
    task->read(task->object, pool, &error);
    if (pool)
        connection_pool_close_idle(pool);
    connection_pool_release(pool);
}

static void finish(uv_work_t *work, int status)
{
    (void)status;
    ReadJob *task = CONTAINER_OF(work, ReadJob, work);
    task->context->jobs_running--;
    task->done(task->object);
    free(task);
}

static void start(ReadJob job, uv_work_cb work)
{
    ReadJob *task = memory_copy(&job, sizeof job);
    job.context->jobs_running++;
    uv_queue_work(job.context->loop, &task->work, work, finish);
}

void command_read_store(CommandContext *context, RecordsRead *read, void (*done)(void *object),
                        void *object)
{
    start((ReadJob){.context = context, read, done, object}, run);
}

static void read_record(void *object, ConnectionPool *pool, const Error *error)
{
    RecordJob *job = object;
    if (pool)
        record_job_run(job, pool);
    else
        job->error = *error;
}

static void give_record(void *object)
{
    RecordJob *job = object;
    record_job_delegate_execute(&job->on_done, job);
}

void command_load_record(CommandContext *context, RecordJob *job)
{
    command_read_store(context, read_record, give_record, job);
}

static void read_next_window(uv_work_t *work)
{
    record_read_next(CONTAINER_OF(work, ReadJob, work)->object);
}

static void give_window(void *record)
{
    record_finish_read(record);
}

void command_read_ahead(CommandContext *context, Record *record)
{
    start((ReadJob){.context = context, .done = give_window, record}, read_next_window);
}

bool command_refuse_if_stopping(const CommandContext *context, Request *request)
{
    if (context->server->matches.stopping)
        request_fail(request,
                     &(Error){ERROR_FAILED, "the daemon is stopping. Try again when it has"});
    return context->server->matches.stopping;
}
