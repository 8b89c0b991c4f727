// A bridge's ENet connection to the daemon.
#pragma once

#include "client/web/gateway/bridge.h"
#include "proto/transport.h"

// A zeroed one has not been dialled. It must not move in memory.
typedef struct Line {
    ENetHost *host; // NULL unless it is in use
    Bridge *bridge;
    size_t backlog_datagrams;
    bool is_parting, is_lost;
} Line;

// Becomes the bridge's way to the daemon. If it cannot, or the line is lost, the bridge breaks.
void line_dial(Line *line, Bridge *bridge, ENetAddress address);

// Sends, receives and resends. Once the bridge has closed, it delivers the rest and hangs up.
void line_service(Line *line);

void line_hang_up(Line *line);
