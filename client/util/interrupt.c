#include "client/util/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

#include "common/base/memory.h"

static atomic_bool interrupted;

static void on_signal(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

void interrupt_catch(void)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction before, action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
        if (SIGNALS[i] == SIGINT)
            action.sa_flags |= SA_RESETHAND;
        // Under nohup a hang-up is meant to be survived.
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

bool interrupt_check(Error *error)
{
    return !interrupted || error_failed(error, "interrupted");
}

int interrupt_is_pending(void *unused)
{
    (void)unused;
    return !interrupt_check(&(Error){0});
}
