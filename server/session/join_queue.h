// Queue of pending joins. Limits how many worlds are built between ticks, and serves connections
// round-robin. A join is queued if it is part of a burst that would delay other clients, or is for
// a user's scenario, whose Build may take long or never end. While realtime worlds run, such a
// Build is first tried on another thread, as a TestBuild. A join with `find_layout` also waits for
// its scenario's layout scan.
#pragma once

#include "proto/messages/messages.h"
#include "server/core/tick_clock.h"
#include "server/session/branch.h"

// Set the first five members of a zeroed one. The joins themselves are in their connections' lists.
typedef struct JoinQueue {
    ConnectionSet *connections;
    const Admission *admission;
    SessionTable *sessions;
    BranchQueue *branches;
    const TickClock *tick_clock;

    size_t count;
    int64_t joining_ns; // spent on joins as they arrived, since the last update
    int64_t rest_until_ns;
} JoinQueue;

// Answers the join, now or in its turn.
void join_queue_receive(JoinQueue *queue, Connection *connection, Join *join);

// Whether a join for the seat is waiting.
bool join_queue_has(const Connection *connection, SeatNumber seat);
// Both do nothing if none is. The first processes it at once, or is false if the client has asked
// that too often and must be kicked. The second closes it as empty.
bool join_queue_expedite(JoinQueue *queue, Connection *connection, SeatNumber seat, Refusal *fault);
void join_queue_cancel(JoinQueue *queue, Connection *connection, SeatNumber seat);

// Forgets the connection's joins.
void join_queue_clear(JoinQueue *queue, Connection *connection);

// Processes joins until the time is up. Returns when it should next be called, or INT64_MAX.
int64_t join_queue_update(JoinQueue *queue, int64_t until_ns);
