// Stands in for POSIX threads, which WASI lacks. With one thread, a lock has nothing to do.
#pragma once

#include <stdbool.h>

#define PTHREAD_MUTEX_INITIALIZER 0
#define PTHREAD_ONCE_INIT false

typedef int pthread_mutex_t;
typedef bool pthread_once_t;

static inline void pthread_mutex_lock(pthread_mutex_t *mutex)
{
    (void)mutex;
}

static inline void pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    (void)mutex;
}

static inline void pthread_once(pthread_once_t *is_done, void (*function)(void))
{
    if (!*is_done)
        function();
    *is_done = true;
}
