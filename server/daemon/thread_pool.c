#include "server/daemon/thread_pool.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

static void on_abort(int signal_number)
{
    (void)signal_number;
    static const char MESSAGE[] =
        "simtrace: out of memory, or of processes, for the daemon's threads. Raise the limit\n";
    ssize_t size = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    (void)size;
    _Exit(EXIT_FAILURE);
}

static void do_nothing(uv_work_t *work)
{
    (void)work;
}

void thread_pool_start(void)
{
    uv_loop_t loop;
    if (uv_loop_init(&loop) != 0)
        return; // the daemon's own loop then fails too, and reports it
    struct sigaction previous;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, &previous);
    uv_work_t work;
    uv_queue_work(&loop, &work, do_nothing, NULL);
    sigaction(SIGABRT, &previous, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}
