#include "client/util/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "client/util/interrupt.h"
#include "common/base/c_locale.h"
#include "common/base/cpu_count.h"
#include "common/base/memory.h"

#define THREADS_MAX 64

// By all runs together. The program's first thread starts with one.
static atomic_int cores_in_use = 1;

static _Thread_local bool is_in_a_run;

typedef struct Run {
    const Parallel *job;
    atomic_size_t next_index;
    // A long item may then run a nested parallel_run. Nested runs release no cores, so that there
    // are never many more threads than cores.
    bool releases_idle_cores;

    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t turn_passed;
    size_t turn;
    bool failed;
    Error *error;
} Run;

// The threads that help the one that called parallel_run.
typedef struct ThreadPool {
    int cores;
    int count;
    pthread_t threads[THREADS_MAX];
} ThreadPool;

// Returns false if an earlier piece has failed.
static bool wait_for_turn(Run *run, size_t index)
{
    pthread_mutex_lock(&run->mutex);
    while (run->turn != index && !run->failed && !run->job->in_any_order) {
        cores_in_use -= run->releases_idle_cores;
        pthread_cond_wait(&run->turn_passed, &run->mutex);
        cores_in_use += run->releases_idle_cores;
    }
    bool is_wanted = !run->failed;
    pthread_mutex_unlock(&run->mutex);
    return is_wanted;
}

static void pass_turn(Run *run, const Error *failure)
{
    pthread_mutex_lock(&run->mutex);
    run->turn++;
    if (failure && !run->failed)
        *run->error = *failure;
    run->failed |= failure != NULL;
    pthread_cond_broadcast(&run->turn_passed);
    pthread_mutex_unlock(&run->mutex);
}

static void *help(void *run);

// If no core is idle, the work gets done without.
static void start_threads(Run *run, ThreadPool *pool)
{
    while (pool->count + 1 < pool->cores && run->next_index < run->job->count) {
        if (++cores_in_use > pool->cores ||
            pthread_create(&pool->threads[pool->count], NULL, help, run) != 0) {
            cores_in_use--;
            return;
        }
        pool->count++;
    }
}

// `pool` is NULL in a pool thread.
static void do_pieces(Run *run, ThreadPool *pool)
{
    const Parallel *job = run->job;
    void *worker = memory_new(1, MAX(job->worker_size, 1));
    bool ok = true;
    for (size_t index; ok && (index = run->next_index++) < job->count;) {
        if (pool)
            start_threads(run, pool);
        Error error = {0};
        ok = interrupt_check(&error) && job->work(job->context, worker, index, &error);
        if (!wait_for_turn(run, index))
            break;
        ok = ok && (!job->take || job->take(job->context, worker, index, &error));
        if (job->progress)
            progress_update(job->progress, (int64_t)index + 1, 0);
        pass_turn(run, ok ? NULL : &error);
    }
    if (job->cleanup)
        job->cleanup(worker);
    free(worker);
}

static void *help(void *run)
{
    C_LOCALE_SCOPE;
    is_in_a_run = true;
    do_pieces(run, NULL);
    cores_in_use--;
    return NULL;
}

static int core_count(void)
{
    int cores = cpu_count_available();
    // For one of many commands on a machine, as a scheduler runs them.
    const char *limit = getenv("SIMTRACE_THREADS");
    long threads = limit ? strtol(limit, NULL, 10) : 0;
    return threads > 0 && threads < cores ? (int)threads : cores;
}

bool parallel_run(const Parallel *job, Error *error)
{
    Run run = {job, .releases_idle_cores = !is_in_a_run, .mutex = PTHREAD_MUTEX_INITIALIZER,
               .turn_passed = PTHREAD_COND_INITIALIZER, .error = error};
    ThreadPool pool = {MIN(core_count(), THREADS_MAX)};
    is_in_a_run = true;
    do_pieces(&run, &pool);
    is_in_a_run = !run.releases_idle_cores;

    cores_in_use -= run.releases_idle_cores;
    while (pool.count > 0)
        pthread_join(pool.threads[--pool.count], NULL);
    cores_in_use += run.releases_idle_cores;
    if (job->progress)
        progress_erase(job->progress);
    return !run.failed;
}
