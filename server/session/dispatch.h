// Parses a client's packets and hands each message to its module. Nothing that a client sends is
// trusted, and a bad message costs that client alone.
#pragma once

#include "server/session/server.h"

// May kick the client, which frees the connection.
void dispatch_packet(Connection *connection, Span packet);
