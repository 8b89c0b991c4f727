// A `join` that starts from a frame of a stored episode. The record is read, its world is played
// again up to that frame, and the pawn is then handed to the client. The other pawns go on as they
// were recorded.
#pragma once

#include "proto/messages/messages.h"
#include "server/session/connection.h"

// `join` has been admitted. The client gets `joined` or `closed` later.
void branch_ask(Connection *connection, const Join *join);

// Starts on those that have waited, as far as there is room.
void branches_update(Server *server);

// Whether the connection waits for one under that number.
bool branch_is_awaited(const Connection *connection, SeatNumber number);

// The connection is going, and nobody will take its branches over.
void branches_abandon(Connection *connection);
