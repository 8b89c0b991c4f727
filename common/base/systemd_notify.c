#include "common/base/systemd_notify.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/text.h"

#define NS_PER_US 1000
// So that one late beat is not taken for a hang.
#define BEATS_PER_TIMEOUT 4

// Loaded on demand, so that the programs and the Python wheel also run where there is no systemd.
static void load_libsystemd(SystemdNotifier *service)
{
    void *library = dlopen("libsystemd.so.0", RTLD_NOW);
    if (!library) {
        log_warning("cannot tell systemd that the service is ready: %s", dlerror());
        return;
    }
    service->notify = dlsym(library, "sd_notify");
    int (*watchdog_enabled)(int, uint64_t *) = dlsym(library, "sd_watchdog_enabled");
    uint64_t timeout_us;
    if (watchdog_enabled && watchdog_enabled(0, &timeout_us) > 0)
        service->beat_interval_ns =
            (int64_t)MIN(timeout_us, UINT32_MAX) * NS_PER_US / BEATS_PER_TIMEOUT;
}

static void tell(const SystemdNotifier *service, const char *state)
{
    if (service->notify)
        service->notify(0, state);
}

void systemd_notify_ready(SystemdNotifier *service, const char *address)
{
    if (getenv("NOTIFY_SOCKET"))
        load_libsystemd(service);
    char state[256];
    TEXT_FORMAT(state, "READY=1\nSTATUS=Listening on %s", address);
    tell(service, state);
}

int64_t systemd_notify_watchdog(SystemdNotifier *service, int64_t now_ns)
{
    if (service->beat_interval_ns == 0)
        return INT64_MAX;
    if (now_ns >= service->next_beat_ns) {
        tell(service, "WATCHDOG=1");
        service->next_beat_ns = now_ns + service->beat_interval_ns;
    }
    return service->next_beat_ns;
}

void systemd_notify_stopping(const SystemdNotifier *service)
{
    tell(service, "STOPPING=1\nSTATUS=Stopping");
}
