// Thousands of realtime worlds do not fit in the processor's cache, and a step follows a dozen
// pointers, each to memory that it would have to wait for. These ask for it ahead of time, and have
// no other effect.
#pragma once

#include "server/core/match.h"
#include "server/session/connection.h"

// Call before ticking the match. It is for those that follow it in the server's list.
void prefetch_next_ticks(const Match *match);

// Call before queueing the entries of an actions message, which are yet to be checked.
void prefetch_acting_seats(const Connection *connection, const msgpack_object *entries);
