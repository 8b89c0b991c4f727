// The browser's carrier: a WebSocket to the gateway, which does the handshake with the server.
#pragma once

#include "client/lib/carrier.h"

Carrier *socket_carrier_create(void);
