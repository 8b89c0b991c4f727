// simtraced: the event loop that joins the core to the network, the store and the capture workers.
#pragma once

#include "common/base/systemd_notify.h"
#include "common/config/config_file.h"
#include "common/store/lock.h"
#include "common/store/writer.h"
#include "proto/control/scenario_options.h"
#include "server/daemon/capture_pool.h"
#include "server/daemon/disk_watch.h"
#include "server/net/control_socket.h"
#include "server/net/metrics_http.h"
#include "server/net/network.h"
#include "server/scenario/layout_cache.h"
#include "server/scenario/scenario_registry.h"

typedef struct DaemonConfig {
    const char *store; // NULL if nothing is recorded
    ENetAddress address;
    bool serves_metrics;
    ENetAddress metrics_address;
    ServerConfig server; // but for its scenario and parameters
    ScenarioOptions scenario;
    const char *also_offered[OFFERS_MAX + 1]; // Lua files
    int capture_workers;
    int64_t min_free_mb;
    bool requires_invites, allows_local_users;
    const ConfigFile *file; // to blame
    bool is_private;        // it stops when no command is connected to its control socket
} DaemonConfig;

typedef struct Daemon {
    DaemonConfig config;
    uv_loop_t loop;
    uv_prepare_t before_waiting;
    uv_timer_t alarm;
    uv_async_t rows_stored;
    uv_signal_t signals[3];

    bool locked, recovered;
    StoreLock lock;
    StoreWriter *writer;
    DiskWatch disk;
    IdTimestamps stamps;
    ScenarioRegistry registry;
    LayoutCache layouts;
    Server *server;
    InviteStore users; // loaded when first needed
    Network network;
    CapturePool capture;
    ControlSocket control;
    MetricsHttp metrics;
    SystemdNotifier service;

    int64_t started_ns;
    bool was_commanded;
    int64_t store_check_ns, heap_check_ns;
    bool lost_store;
    int64_t stop_asked_ns;
    bool stop_is_slow;
    size_t loads_running;      // commands that need libuv's threads, which a stop waits for
    List deliveries;           // that have not gone to the writer yet
    List removals;             // of deleted episodes' images; the first is running
    List user_changes;         // requests; the first is being saved
    List waiting_for_stop;     // requests
    int64_t farewell_until_ns; // once everything is saved
} Daemon;

// Close the daemon even if this fails. It must not move in memory.
bool daemon_open(Daemon *daemon, const DaemonConfig *config, Error *error);

// Opens what the configuration names, but not the store's database or a port. Close the daemon
// after.
bool daemon_check(Daemon *daemon, const DaemonConfig *config, Error *error);

// Returns once it has been asked to stop, and everything is saved. Fails if the store disappears.
bool daemon_run(Daemon *daemon, Error *error);

// Running episodes end as `manual_abort`, with this status.
void daemon_stop(Daemon *daemon, Status status);

void daemon_close(Daemon *daemon);
