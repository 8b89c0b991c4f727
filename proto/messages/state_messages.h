// Messages that save a match's state in the server's memory, and restore it. A state never crosses
// the network: a client knows it by a number of its own, which lasts as long as the connection.
#pragma once

#include "proto/messages/messages.h"

// It has no answer. A state that the server could not save is refused by `restore`.
typedef struct SaveState {
    int64_t state;
    SeatNumber seat; // any of the match
} SaveState;

// Each seat is answered by `restored`, or by `closed`.
typedef struct RestoreState {
    int64_t state;
    SeatNumber first_seat; // the state's seats get numbers from this on, by rising pawn
    int32_t seat_count;
    bool events; // as in `join`
} RestoreState;

typedef struct Restored {
    SeatNumber seat;
    char token[TOKEN_SIZE];
} Restored;

typedef struct ForgetStates {
    Span states; // a packed array of their numbers
} ForgetStates;

extern const MessageType MESSAGE_SAVE, MESSAGE_RESTORE, MESSAGE_RESTORED, MESSAGE_FORGET;
