// The states that clients have saved, as a cache with a limit on its memory. The least recently
// used are evicted first. A client whose `restore` is refused gets there by replaying its actions.
#pragma once

#include "proto/messages/state_messages.h"
#include "server/session/seat_session.h"

#define SAVED_STATES_MAX_BYTES (512 * 1024 * 1024)

// Set the first three members of a zeroed one.
typedef struct SavedStates {
    MatchSet *matches;
    SessionTable *sessions;
    size_t max_bytes;
    List by_use; // the least recently used first
} SavedStates;

// Does nothing unless the connection holds every seat of the match, and that can be saved.
void saved_states_save(SavedStates *states, Connection *connection, const SaveState *request);
// The request's seat numbers are not in use.
void saved_states_restore(SavedStates *states, Connection *connection, const RestoreState *request);
void saved_states_forget(Connection *connection, int64_t number);
void saved_states_forget_all(Connection *connection);
