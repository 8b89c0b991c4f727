// Joins that wait for a world of a user's scenario, whose Build may take long or never end. They
// are let in a few at a time, between ticks. While realtime worlds run, each is first rehearsed on
// another thread, which reads its files and finds out whether it fails.
#pragma once

#include "proto/messages.h"
#include "server/daemon/core/connection.h"

// Returns false if the join need not wait.
bool foyer_hold(Connection *connection, const Join *join);

// Whether a join for the seat is waiting.
bool foyer_has(const Connection *connection, SeatNumber seat);
// Both do nothing if none is. The first lets it in at once, and the second closes it as empty.
void foyer_hurry(Connection *connection, SeatNumber seat);
void foyer_cancel(Connection *connection, SeatNumber seat);

// Forgets the connection's joins.
void foyer_clear(Connection *connection);

// Lets joins in until the time is up. Returns when it should next be called, or INT64_MAX.
int64_t foyer_update(Server *server, int64_t until_ns);
