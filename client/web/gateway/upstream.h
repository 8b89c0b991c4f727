// A bridge's ENet connection to the daemon.
#pragma once

#include "client/web/gateway/bridge.h"
#include "proto/wire/enet_host.h"

// A zeroed one has not been dialled. It must not move in memory.
typedef struct Upstream {
    ENetHost *host; // NULL unless it is in use
    Bridge *bridge;
    size_t backlog_datagrams;
    bool is_parting, is_lost;
} Upstream;

// Becomes the bridge's way to the daemon. If it cannot, or the line is lost, the bridge breaks.
void upstream_connect(Upstream *upstream, Bridge *bridge, ENetAddress address);

// Sends, receives and resends. Once the bridge has closed, it delivers the rest and hangs up.
void upstream_service(Upstream *upstream);

void upstream_disconnect(Upstream *upstream);
