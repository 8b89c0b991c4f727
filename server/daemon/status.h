// The reply to `status`.
#pragma once

#include "server/daemon/capture_pool.h"
#include "server/daemon/daemon_config.h"
#include "server/daemon/disk_watch.h"
#include "server/session/server.h"

// A read-only view of the daemon, for its status and its metrics.
typedef struct DaemonView {
    const DaemonConfig *config;
    const Server *server;
    const CapturePool *capture;
    const DiskWatch *disk;
    const char *address, *metrics_address;
    int64_t started_ns;
} DaemonView;

// A listener for CommandContext.on_status, whose object is the DaemonView.
void status_reply(void *object, Request *request);
