// A `join` that starts from a frame of a stored episode. The record is read, its world is played
// again up to that frame, and the pawn is then handed to the client. The other pawns go on as they
// were recorded.
#pragma once

#include "proto/messages/messages.h"
#include "server/session/seat_session.h"

// Set the first two members of a zeroed one.
typedef struct BranchQueue {
    const Admission *admission;
    SessionTable *sessions;
    List waiting;
    int catching_up;
} BranchQueue;

// `join` has been admitted. The client gets `joined` or `closed` later.
void branch_queue_add(BranchQueue *queue, Connection *connection, const Join *join);

// Starts on those that have waited, as far as there is room.
void branch_queue_update(BranchQueue *queue);

// Whether the connection waits for one under that number.
bool branch_is_pending(const Connection *connection, SeatNumber number);

// The connection is going, and nobody will take its branches over.
void branch_abandon_all(Connection *connection);
