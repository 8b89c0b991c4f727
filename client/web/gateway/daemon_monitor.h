// Keeps the gateway's control connection to the store's daemon, across that daemon's restarts.
#pragma once

#include "client/control/daemon_link.h"
#include "client/web/gateway/join_policy.h"
#include "proto/crypto/crypto_keys.h"
#include "proto/wire/enet_host.h"

// Set the first four members of a zeroed one.
typedef struct DaemonMonitor {
    const char *store;
    const ScenarioOptions *scenario;
    JoinPolicy *policy; // gets the scenario's name and parameters, as the daemon offers it
    bool only_attach;   // it starts no private daemon

    bool is_attached;
    DaemonLink link;
    ENetAddress address;
    bool knows_key; // of this daemon
    Key key;
    int64_t retry_ns;
    Error last_error; // the latest that was logged
} DaemonMonitor;

// With `only_attach`, it is no failure that no daemon runs yet.
bool daemon_monitor_open(DaemonMonitor *monitor, Error *error);
// As daemon_link_close_servicing.
void daemon_monitor_close(DaemonMonitor *monitor, void (*service)(void *context), void *context);

// Notices, and logs, that the daemon has gone.
void daemon_monitor_check(DaemonMonitor *monitor);

// Call when a handshake with the daemon has shown its public key.
void daemon_monitor_set_key(DaemonMonitor *monitor, Key key);

// Whether there is a daemon at `address`. If it had gone, this finds or starts the next.
bool daemon_monitor_connect(DaemonMonitor *monitor);
