// libuv's pool of threads, which does the daemon's slow work.
#pragma once

// Starts its threads, or says why they cannot start and exits. libuv would start them with their
// first task, and abort without a message if that failed.
void thread_pool_start(void);
