#include "client/work/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "client/work/interrupt.h"
#include "common/base/memory.h"

#define THREADS_MAX 64

// Of all runs together, not counting the program's first thread.
static atomic_int helpers_working;

typedef struct Run {
    const Parallel *job;
    atomic_size_t next_index;

    pthread_mutex_t mutex; // guards the rest
    pthread_cond_t turn_passed;
    size_t turn;
    bool failed;
    Error *error;
} Run;

// Returns false if an earlier piece has failed.
static bool wait_for_turn(Run *run, size_t index)
{
    pthread_mutex_lock(&run->mutex);
    while (run->turn != index && !run->failed)
        pthread_cond_wait(&run->turn_passed, &run->mutex);
    bool is_wanted = !run->failed;
    pthread_mutex_unlock(&run->mutex);
    return is_wanted;
}

static void pass_turn(Run *run, const Error *failure)
{
    pthread_mutex_lock(&run->mutex);
    run->turn++;
    run->failed = failure != NULL;
    if (failure)
        *run->error = *failure;
    pthread_cond_broadcast(&run->turn_passed);
    pthread_mutex_unlock(&run->mutex);
}

static void do_pieces(Run *run)
{
    const Parallel *job = run->job;
    void *desk = memory_new(1, MAX(job->desk_size, 1));
    bool ok = true;
    for (size_t index; ok && (index = run->next_index++) < job->count;) {
        Error error = {0};
        ok = interrupt_check(&error) && job->work(job->context, desk, index, &error);
        if (!wait_for_turn(run, index))
            break;
        ok = ok && (!job->take || job->take(job->context, desk, index, &error));
        if (job->progress)
            progress_update(job->progress, (int64_t)index + 1, 0);
        pass_turn(run, ok ? NULL : &error);
    }
    if (job->tidy)
        job->tidy(desk);
    free(desk);
}

static void *help(void *run)
{
    do_pieces(run);
    helpers_working--;
    return NULL;
}

static int core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

// Returns false if no core is idle. The work gets done without.
static bool start_helper(Run *run, int cores, pthread_t *thread)
{
    if (++helpers_working < cores && pthread_create(thread, NULL, help, run) == 0)
        return true;
    helpers_working--;
    return false;
}

bool parallel_run(const Parallel *job, Error *error)
{
    Run run = {job, .mutex = PTHREAD_MUTEX_INITIALIZER, .turn_passed = PTHREAD_COND_INITIALIZER,
               .error = error};
    pthread_t helpers[THREADS_MAX];
    size_t count = 0;
    int cores = MIN(core_count(), THREADS_MAX);
    while (count + 1 < job->count && start_helper(&run, cores, &helpers[count]))
        count++;
    do_pieces(&run);
    while (count > 0)
        pthread_join(helpers[--count], NULL);
    if (job->progress)
        progress_erase(job->progress);
    return !run.failed;
}
