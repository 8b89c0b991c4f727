#include "server/daemon/capture_pool.h"

#include <signal.h>
#include <unistd.h>

#include "common/asset/asset_cache.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

// Enough to keep a worker busy, and few enough that a realtime job never waits long behind them.
#define WORKER_JOBS_MAX 160
#define WORKER_PIXELS_MAX (WORKER_JOBS_MAX * 320 * 180)
// While both kinds wait, realtime jobs get this many pixels for each that lockstep ones get.
#define REALTIME_SHARE 3
#define FROZEN_AFTER_NS (15 * NS_PER_S)
#define RESTART_DELAY_NS (100 * NS_PER_MS)
// After this many for each worker, the waiting jobs fail rather than wait for ever.
#define DEATHS_IN_A_ROW_MAX 5
// Each edit of a mesh leaves its old version behind.
#define WORKER_ASSETS_MAX_BYTES ((size_t)128 * 1024 * 1024)

static List *queue_for(CapturePool *pool, const CaptureJob *job)
{
    return job->capture_stream->realtime ? &pool->realtime : &pool->lockstep;
}

static void fail_waiting_jobs(CapturePool *pool)
{
    List jobs = {0};
    list_splice(&jobs, &pool->realtime);
    list_splice(&jobs, &pool->lockstep);
    for (CaptureJob *job; (job = LIST_ITEM(list_pop(&jobs), CaptureJob, link));) {
        CaptureOutcome outcome = {
            job, {.error = "simtrace-capture keeps failing. See the daemon's log"}};
        capture_delegate_execute(&job->on_done, &outcome);
    }
}

static void count_death(CapturePool *pool, int slot)
{
    pool->slots[slot].worker = NULL;
    pool->slots[slot].start_after_ns =
        clock_now_ns() + MIN(pool->deaths_in_a_row / pool->size, 10) * RESTART_DELAY_NS;
    if (++pool->deaths_in_a_row >= DEATHS_IN_A_ROW_MAX * pool->size)
        fail_waiting_jobs(pool);
}

static void on_handle_closed(uv_handle_t *handle)
{
    Worker *worker = handle->data;
    if (--worker->open_handles == 0) {
        buffered_pipe_free(&worker->stream);
        asset_set_free(&worker->assets);
        free(worker);
    }
}

static void close_worker(Worker *worker)
{
    uv_close((uv_handle_t *)&worker->process, on_handle_closed);
    uv_close((uv_handle_t *)&worker->stream.pipe, on_handle_closed);
}

static void on_worker_exit(uv_process_t *process, int64_t status, int signal_number)
{
    Worker *worker = process->data;
    CapturePool *pool = worker->pool;
    close_worker(worker);
    if (pool->stopping)
        return;
    log_warning("simtrace-capture (pid %d) ended with %s %d. Starting another", process->pid,
                signal_number ? "signal" : "status", signal_number ? signal_number : (int)status);
    for (CaptureJob *job; (job = LIST_ITEM(list_pop(&worker->jobs), CaptureJob, link));)
        list_append(queue_for(pool, job), &job->link);
    count_death(pool, worker->slot);
}

static bool take_answer(Worker *worker, Span bytes)
{
    Error error;
    Message message;
    if (worker->jobs.count == 0 || !message_parse(&message, bytes, &error))
        return false;
    CaptureOutcome outcome = {0};
    bool ok = message_read(&message, &MESSAGE_CAPTURE_DRAWN, &outcome.drawn, &error);
    message_free(&message);
    if (ok) {
        worker->pool->deaths_in_a_row = 0;
        outcome.job = LIST_ITEM(list_pop(&worker->jobs), CaptureJob, link);
        capture_delegate_execute(&outcome.job->on_done, &outcome);
    }
    return ok;
}

static void on_answers(BufferedPipe *stream, bool ended)
{
    Worker *worker = CONTAINER_OF(stream, Worker, stream);
    size_t used = 0;
    bool ok = !ended;
    for (Span bytes; ok && framed_next(&stream->received, &used, &bytes);)
        ok = take_answer(worker, bytes);
    bytes_consume(&stream->received, used);
    worker->progress_ns = clock_now_ns();
    if (!ok && !ended) {
        uv_read_stop((uv_stream_t *)&stream->pipe);
        uv_process_kill(&worker->process, SIGKILL);
    }
}

static bool start_worker(CapturePool *pool, int slot, Error *error)
{
    Worker *worker = memory_new(1, sizeof *worker);
    *worker = (Worker){.pool = pool, .slot = slot, .serial = ++pool->started, .open_handles = 2};
    buffered_pipe_init(&worker->stream, pool->loop, on_answers);
    worker->stream.pipe.data = worker->process.data = worker;

    // One socket serves both ways. The worker reads and writes its descriptor 0.
    uv_stdio_container_t stdio[] = {
        {UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE,
         {.stream = (uv_stream_t *)&worker->stream.pipe}},
        {UV_IGNORE},
        {UV_INHERIT_FD, {.fd = STDERR_FILENO}},
    };
    char *arguments[] = {pool->program.text,
                         "--log-format",
                         (char *)LOG_FORMAT_NAMES[log_settings.format],
                         "--log-level",
                         (char *)LOG_LEVEL_NAMES[log_settings.level],
                         "--",
                         (char *)pool->store,
                         NULL};
    uv_process_options_t options = {.exit_cb = on_worker_exit,
                                    .file = arguments[0],
                                    .args = arguments,
                                    .stdio = stdio,
                                    .stdio_count = COUNT_OF(stdio)};
    int result = uv_spawn(pool->loop, &worker->process, &options);
    if (result != 0) {
        close_worker(worker);
        return error_failed(error, "cannot start %s: %s. It belongs beside simtraced", arguments[0],
                            uv_strerror(result));
    }
    buffered_pipe_start_reading(&worker->stream);
    pool->slots[slot].worker = worker;
    return true;
}

bool capture_pool_start(CapturePool *pool, uv_loop_t *loop, const char *store, int size,
                        Error *error)
{
    *pool = (CapturePool){.loop = loop, .store = store, .size = size};
    pool->program = path_of_sibling_program("simtrace-capture");
    for (int slot = 0; slot < size; slot++)
        if (!start_worker(pool, slot, error))
            return false;
    return true;
}

void capture_pool_submit(CapturePool *pool, CaptureJob *job)
{
    list_append(queue_for(pool, job), &job->link);
}

static void close_stream(Worker *worker, const CaptureStream *capture_stream)
{
    framed_put(&worker->stream.unsent, &MESSAGE_CAPTURE_CLOSE,
               &(CaptureClose){capture_stream->open.capture_stream});
    size_t bytes = 0;
    array_for_each (asset, &worker->assets)
        bytes += (*asset)->bytes.count;
    if (--worker->open_streams == 0 && bytes > WORKER_ASSETS_MAX_BYTES) {
        framed_put(&worker->stream.unsent, &MESSAGE_CAPTURE_FORGET, NULL);
        asset_set_free(&worker->assets);
    }
}

void capture_pool_close_stream(CapturePool *pool, CaptureStream *capture_stream)
{
    for (int slot = 0; slot < pool->size; slot++) {
        Worker *worker = pool->slots[slot].worker;
        if (worker && capture_stream->opened_by[slot] == worker->serial)
            close_stream(worker, capture_stream);
    }
}

static void send_job(Worker *worker, CaptureJob *job, int64_t now_ns)
{
    CaptureStream *capture_stream = job->capture_stream;
    array_for_each (asset, capture_stream->assets)
        if ((*asset)->kind != ASSET_SCRIPT && asset_set_add(&worker->assets, *asset))
            framed_put(&worker->stream.unsent, &MESSAGE_CAPTURE_ASSET,
                       &(CaptureAsset){bytes_span(&(*asset)->bytes)});
    if (capture_stream->opened_by[worker->slot] != worker->serial) {
        worker->open_streams++;
        capture_stream->opened_by[worker->slot] = worker->serial;
        framed_put(&worker->stream.unsent, &MESSAGE_CAPTURE_OPEN, &capture_stream->open);
    }
    CaptureDraw draw = {capture_stream->open.capture_stream, job->sim_frame,
                        bytes_span(&job->snapshot)};
    framed_put(&worker->stream.unsent, &MESSAGE_CAPTURE_DRAW, &draw);
    if (worker->jobs.count == 0)
        worker->progress_ns = now_ns;
    list_unlink(&job->link);
    list_append(&worker->jobs, &job->link);
}

static int64_t pixels_of(const CaptureJob *job)
{
    return (int64_t)job->capture_stream->open.width * job->capture_stream->open.height;
}

static CaptureJob *next_job(const CapturePool *pool)
{
    CaptureJob *realtime = LIST_ITEM(pool->realtime.first, CaptureJob, link);
    CaptureJob *lockstep = LIST_ITEM(pool->lockstep.first, CaptureJob, link);
    return realtime && (!lockstep || pool->realtime_lead_pixels <= 0) ? realtime : lockstep;
}

static void count_share(CapturePool *pool, const CaptureJob *job)
{
    pool->realtime_lead_pixels +=
        pixels_of(job) * (job->capture_stream->realtime ? 1 : -REALTIME_SHARE);
    // Neither kind saves up for later while it has the workers to itself.
    if ((job->capture_stream->realtime ? &pool->lockstep : &pool->realtime)->count == 0)
        pool->realtime_lead_pixels = 0;
}

// The least busy worker, if it has room for the job. Large images queue less deeply.
static Worker *worker_for(const CapturePool *pool, const CaptureJob *job)
{
    Worker *best = NULL;
    for (int slot = 0; slot < pool->size; slot++) {
        Worker *worker = pool->slots[slot].worker;
        if (worker && (!best || worker->jobs.count < best->jobs.count))
            best = worker;
    }
    size_t room = (size_t)MIN(WORKER_JOBS_MAX, 2 + WORKER_PIXELS_MAX / pixels_of(job));
    return best && best->jobs.count < room ? best : NULL;
}

static void supervise(CapturePool *pool, int slot, int64_t now_ns)
{
    Worker *worker = pool->slots[slot].worker;
    Error error;
    if (!worker && now_ns >= pool->slots[slot].start_after_ns) {
        pool->restarts++;
        if (!start_worker(pool, slot, &error)) {
            log_error("%s", error.message);
            count_death(pool, slot);
        }
    } else if (worker && worker->jobs.count > 0 && now_ns - worker->progress_ns > FROZEN_AFTER_NS) {
        log_warning("simtrace-capture (pid %d) has stopped answering", worker->process.pid);
        worker->progress_ns = now_ns;
        uv_process_kill(&worker->process, SIGKILL);
    }
}

void capture_pool_update(CapturePool *pool, int64_t now_ns)
{
    for (int slot = 0; slot < pool->size; slot++)
        supervise(pool, slot, now_ns);
    Worker *worker;
    for (CaptureJob *job; (job = next_job(pool)) && (worker = worker_for(pool, job));) {
        count_share(pool, job);
        send_job(worker, job, now_ns);
    }
    for (int slot = 0; slot < pool->size; slot++)
        if (pool->slots[slot].worker)
            buffered_pipe_flush(&pool->slots[slot].worker->stream);
}

void capture_pool_stop(CapturePool *pool)
{
    // An idle worker holds nothing that could be lost, and this also ends one that is frozen.
    pool->stopping = true;
    for (int slot = 0; slot < pool->size; slot++)
        if (pool->slots[slot].worker)
            uv_process_kill(&pool->slots[slot].worker->process, SIGKILL);
}
