// A client that follows somebody else's running episode. It gets the scene and the steps, and can
// change nothing. It ends with its connection, and its client then asks again.
#pragma once

#include "proto/messages.h"
#include "server/daemon/core/connection.h"

typedef struct Onlooker Onlooker;

// Tells the client that it has joined, or says why it cannot.
bool onlooker_admit(Connection *connection, const Follow *follow, Refusal *refusal);

// Returns NULL if the connection has none under that number.
Onlooker *onlooker_find(const Connection *connection, SeatNumber number);

// Tells the client, and frees the onlooker.
void onlooker_close(Onlooker *onlooker);

void onlookers_free(Connection *connection);
