// A client that follows somebody else's running episode. It gets the scene and the steps, and can
// change nothing. It ends with its connection, and its client then asks again.
#pragma once

#include "proto/messages/messages.h"
#include "server/session/connection.h"

typedef struct Spectator Spectator;

// Tells the client that it has joined, or says why it cannot.
bool spectator_admit(const MatchSet *matches, Connection *connection, const Follow *follow,
                     Refusal *refusal);

// Returns NULL if the connection has none under that number.
Spectator *spectator_find(const Connection *connection, SeatNumber number);

// Tells the client, and frees the spectator.
void spectator_close(Spectator *spectator);

void spectator_free_all(Connection *connection);
