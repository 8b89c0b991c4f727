// simtraced: the event loop that joins the core to the network, the store and the capture workers.
#pragma once

#include "common/base/systemd_notify.h"
#include "common/store/lock.h"
#include "server/commands/command_context.h"
#include "server/daemon/status.h"
#include "server/net/control_socket.h"
#include "server/net/metrics_http.h"
#include "server/net/network.h"
#include "server/scenario/layout_cache.h"

typedef struct Daemon {
    DaemonConfig config;
    uv_loop_t loop;
    uv_prepare_t before_waiting;
    uv_timer_t timer;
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
    StudyRegistry studies;
    InviteStore invites; // loaded when first needed
    Network network;
    CapturePool capture;
    ControlSocket control;
    MetricsHttp metrics;
    SystemdNotifier service;
    CommandContext commands;
    DaemonView view;

    bool has_pending_deletion; // that an earlier daemon left
    bool had_control_client;
    int64_t store_check_ns, heap_check_ns;
    bool lost_store;
    int64_t stop_asked_ns;
    bool stop_is_slow;
    List waiting_for_stop;   // requests
    int64_t linger_until_ns; // once everything is saved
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
