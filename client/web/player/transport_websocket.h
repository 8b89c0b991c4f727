// The browser's transport: a WebSocket to the gateway, which does the handshake with the server.
#pragma once

#include "client/lib/transport.h"

Transport *transport_websocket_create(void);
