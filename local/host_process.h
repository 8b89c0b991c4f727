// The daemon has a process to itself. This gives a server in somebody else's the same conditions,
// and so the same bits, without changing them for the host.
#pragma once

#include <fenv.h>
#include <locale.h>

#include "common/base/error.h"

typedef struct HostState {
    locale_t locale;
    femode_t float_mode;
} HostState;

// Call it before any HOST_PROCESS_SCOPE, as often as you like.
bool host_process_prepare(Error *error);

HostState host_process_enter(void);
void host_process_leave(const HostState *host);

// Until the enclosing block ends, the calling thread has the C locale and IEEE 754's default
// rounding and denormals. A fork on another thread waits, so that its child inherits none of the
// server's caches locked. Do not nest it.
#define HOST_PROCESS_SCOPE                                                            \
    __attribute__((cleanup(host_process_leave), unused)) const HostState host_state = \
        host_process_enter()
