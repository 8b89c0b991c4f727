#include "client/cli/commands/commands.h"
#include "client/control/daemon_link.h"

static const Usage USAGE = {
    "simtrace stop",
    "STORE",
    "Stops the store's daemon, and waits until it has. Running episodes are saved as manual_abort.",
    "simtrace stop runs",
    1,
    1,
};

bool cli_stop(Command *call, Error *error)
{
    DaemonLink daemon;
    if (!command_parse(call, &USAGE, NO_OPTIONS, error) ||
        !daemon_link_attach(&daemon, call->arguments.items[0], error))
        return false;
    json_t *reply = daemon_link_ask(&daemon, json_pack("{ss}", "command", "stop"), error);
    bool stopped = reply != NULL;
    if (stopped && !command_print_json(call, reply))
        printf("Stopped the daemon of %s\n", daemon.store);
    daemon_link_close(&daemon);
    return stopped;
}
