// A bridge's ENet connection to the daemon.
#pragma once

#include "client/web/gateway/bridge.h"
#include "proto/wire/enet_host.h"

// A zeroed one is not connected. It must not move in memory.
typedef struct Upstream {
    ENetHost *host; // NULL unless it is in use
    Bridge *bridge;
    size_t backlog_datagrams;
    bool is_closing, is_lost;
} Upstream;

// Connects the bridge to the daemon. If that fails, or the connection is lost, the bridge
// disconnects.
void upstream_connect(Upstream *upstream, Bridge *bridge, ENetAddress address);

// Sends, receives and resends. Once the bridge has closed, it delivers the rest and disconnects.
void upstream_service(Upstream *upstream);

void upstream_disconnect(Upstream *upstream);
