// The daemon's settings, from its command line and its configuration file.
#pragma once

#include "common/config/config_file.h"
#include "proto/control/scenario_options.h"
#include "proto/wire/enet_host.h"
#include "server/scenario/scenario_registry.h"

typedef struct DaemonConfig {
    const char *store;           // NULL if nothing is recorded
    const char *read_only_store; // without `store`: the one whose replays it checks, or NULL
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
