#include "client/web/gateway/daemon_monitor.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/lock.h"

#define RETRY_NS (250 * NS_PER_MS)

static bool read_status(DaemonMonitor *monitor, Error *error)
{
    const json_t *status = monitor->link.status;
    const char *address = json_string_value(json_object_get(status, "address"));
    EpisodeSetup *setup = &monitor->policy->setup;
    if (!address_parse(address ? address : "", &monitor->address, error))
        return false;
    if (monitor->address.host == ENET_HOST_ANY)
        monitor->address.host = htonl(INADDR_LOOPBACK);
    // A private daemon in its place would keep its owner from starting it again.
    monitor->only_attach |= json_is_false(json_object_get(status, "private"));
    if (!monitor->scenario->scenario && !monitor->scenario->sets[0])
        return true;
    setup->scenario[0] = setup->params[0] = 0;
    return scenario_options_apply(monitor->scenario, setup, error) &&
           daemon_link_offer(&monitor->link, monitor->scenario, setup, error);
}

static bool attach(DaemonMonitor *monitor, bool may_start, Error *error)
{
    if (!(may_start ? daemon_link_open : daemon_link_attach)(&monitor->link, monitor->store, error))
        return false;
    monitor->is_attached = read_status(monitor, error);
    if (!monitor->is_attached)
        daemon_link_close(&monitor->link);
    return monitor->is_attached;
}

bool daemon_monitor_open(DaemonMonitor *monitor, Error *error)
{
    if (monitor->only_attach && access(monitor->store, F_OK) != 0 && errno == ENOENT)
        return error_failed(error, "there is no store at %s. Start its daemon first: simtraced %s",
                            monitor->store, monitor->store);
    return (monitor->only_attach && !store_is_locked(monitor->store)) ||
           attach(monitor, !monitor->only_attach, error);
}

void daemon_monitor_close(DaemonMonitor *monitor, void (*service)(void *context), void *context)
{
    if (monitor->is_attached)
        daemon_link_close_servicing(&monitor->link, service, context);
    monitor->is_attached = monitor->knows_key = false;
}

// The daemon says nothing unasked, so a readable socket is a closed one.
void daemon_monitor_check(DaemonMonitor *monitor)
{
    if (!monitor->is_attached) {
        waitpid(-1, NULL, WNOHANG);
    } else if (poll(&(struct pollfd){monitor->link.socket, POLLIN}, 1, 0) > 0) {
        daemon_monitor_close(monitor, NULL, NULL);
        log_warning("the daemon of %s has stopped. %s", monitor->store,
                    monitor->only_attach ? "Nobody can play until it is started again"
                                         : "Another starts when someone comes to play");
    }
}

void daemon_monitor_set_key(DaemonMonitor *monitor, Key key)
{
    monitor->knows_key = monitor->is_attached;
    monitor->key = key;
}

bool daemon_monitor_connect(DaemonMonitor *monitor)
{
    daemon_monitor_check(monitor);
    if (monitor->is_attached || clock_now_ns() < monitor->retry_ns)
        return monitor->is_attached;
    Error error = {0};
    if (attach(monitor, !monitor->only_attach && !store_is_locked(monitor->store), &error)) {
        log_line("found a daemon on %s", monitor->store);
        monitor->last_error = (Error){0};
    } else if (!text_equal(error.message, monitor->last_error.message)) {
        log_error("%s", error.message);
        monitor->last_error = error;
    }
    monitor->retry_ns = clock_now_ns() + RETRY_NS;
    return monitor->is_attached;
}
