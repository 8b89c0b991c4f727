// Tells systemd that a service is ready, still alive, or stopping. Nothing here can fail, and a
// SystemdNotifier that is all zeros, or that systemd did not start, does nothing.
#pragma once

#include <stdint.h>

typedef struct SystemdNotifier {
    int (*notify)(int unset_environment, const char *state);
    int64_t beat_interval_ns; // 0 without a watchdog
    int64_t next_beat_ns;
} SystemdNotifier;

// `systemctl status` shows the address.
void systemd_notify_ready(SystemdNotifier *service, const char *address);

// Call it from the loop that would hang. Returns the time by which it must be called again.
int64_t systemd_notify_watchdog(SystemdNotifier *service, int64_t now_ns);

void systemd_notify_stopping(const SystemdNotifier *service);
