// Joins that wait for their worlds to be built, and are let in a few at a time, between ticks and
// one connection after another. A join waits if it is one of a crowd that would hold up other
// clients, or is for a user's scenario, whose Build may take long or never end. While realtime
// worlds run, such a Build is first rehearsed on another thread, to find out whether it fails. A
// join with `find_layout` also waits for its scenario's layout scan.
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
// Both do nothing if none is. The first lets it in at once, or is false if the client has asked
// that too often and must be dismissed. The second closes it as empty.
bool join_queue_hurry(JoinQueue *queue, Connection *connection, SeatNumber seat, Refusal *fault);
void join_queue_cancel(JoinQueue *queue, Connection *connection, SeatNumber seat);

// Forgets the connection's joins.
void join_queue_clear(JoinQueue *queue, Connection *connection);

// Lets joins in until the time is up. Returns when it should next be called, or INT64_MAX.
int64_t join_queue_update(JoinQueue *queue, int64_t until_ns);
