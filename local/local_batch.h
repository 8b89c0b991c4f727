// What libsimtrace-local has beyond libsimtrace. It is for the Python package, and is not
// installed.
#pragma once

#include "client/lib/simtrace.h"

// As simtrace_batch_open, with a server of the batch's own: see LocalServerOptions. `client` gives
// only the name. A join that names no scenario gets this one.
SIMTRACE_API SimtraceBatch *simtrace_batch_open_local(const SimtraceConnectOptions *client,
                                                      const SimtraceBatchOptions *options,
                                                      const char *scenario, const char *file,
                                                      const char *params, SimtraceError *error);
