#include "server/commands/command_context.h"

#include "common/store/reader.h"
#include "common/store/statement.h"
#include "common/store/store.h"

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
    sqlite3 *database = store_open_for_reading(task->context->readable_store, &error);
    bool is_open = database && sql_run(database, "BEGIN", NULL, NULL, &error);
    task->read(task->object, is_open ? database : NULL, &error);
    sqlite3_close(database);
}

static void finish(uv_work_t *work, int status)
{
    (void)status;
    ReadJob *task = CONTAINER_OF(work, ReadJob, work);
    task->context->jobs_running--;
    task->done(task->object);
    free(task);
}

void command_read_store(CommandContext *context, RecordsRead *read, void (*done)(void *object),
                        void *object)
{
    ReadJob *task = memory_new(1, sizeof *task);
    *task = (ReadJob){.context = context, read, done, object};
    context->jobs_running++;
    uv_queue_work(context->loop, &task->work, run, finish);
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

void command_load_record(CommandContext *context, RecordJob *job)
{
    command_read_store(context, read_record, give_record, job);
}

bool command_refuse_if_stopping(const CommandContext *context, Request *request)
{
    if (context->server->matches.stopping)
        request_fail(request,
                     &(Error){ERROR_FAILED, "the daemon is stopping. Try again when it has"});
    return context->server->matches.stopping;
}
