// The browser's carrier: a WebSocket to the gateway, which does the handshake with the server.
#pragma once

#include "client/lib/transport.h"

Transport *socket_transport_create(void);
