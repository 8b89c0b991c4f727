#include "local/local_batch.h"

#include "client/batch/batch.h"
#include "local/local_server.h"

SimtraceBatch *simtrace_batch_open_local(const SimtraceConnectOptions *client,
                                         const SimtraceBatchOptions *options, const char *scenario,
                                         const char *file, const char *params, SimtraceError *error)
{
    Error problem;
    Transport *transport =
        local_server_create(&(LocalServerOptions){scenario, file, params}, &problem);
    if (!transport) {
        client_error_to_public(&problem, error);
        return NULL;
    }
    return batch_open(client, transport, options, error);
}
