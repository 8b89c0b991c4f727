// A network client's session on one seat. It forwards the seat's events to whichever connection
// holds it, and outlives both, so that a client that reconnects can resume or learn the outcome.
#pragma once

#include "server/session/seat_updates.h"

// Set the first three members of a zeroed one.
typedef struct SessionTable {
    const ServerConfig *config;
    const ServerIo *io;
    const MatchSet *matches;
    bool was_released; // by the last command that used the server, so other clients are likely dead

    Map by_token;     // by its first half
    List absent;      // without a connection, the first to expire first
    List unconfirmed; // whose episodes have ended, and wait for a sign of their clients
    List ended;       // kept so that a client that comes back can learn the outcome
} SessionTable;

typedef struct SeatSession {
    SessionTable *table;
    Link link; // in its connection's list, or among the table's absent or ended sessions
    char token[TOKEN_SIZE];
    User *user;            // the only one who may resume it
    Seat *seat;            // NULL once it has closed
    Subscriber subscriber; // has no connection while its client is absent, and once it has closed
    StepEvents *events;    // NULL unless its client has asked for them, and once it has ended
    bool wants_notes;
    bool is_abandoned;
    int64_t expires_ns;    // while its client is absent
    int32_t resumed_frame; // the seat's next frame when its client last came back
    Link unconfirmed_link; // in the table's `unconfirmed`
    int64_t ended_ns;
    ScriptFailure *script_failure; // the first that its client was to be told of

    // What a client may have missed at the end.
    Step last_step;
    Snapshot last_snapshot;
    Bytes last_task;
    Closed closed;
} SeatSession;

// How much of one a step reads.
#define SEAT_SESSION_HOT_BYTES offsetof(SeatSession, last_step)

// Tells the client that it has joined. `movers` is for that message.
void seat_session_create(SessionTable *table, Seat *seat, Connection *connection, const Join *join,
                         Span movers);
// The same for a seat of a saved state, of which the client has its own copy.
void seat_session_create_restored(SessionTable *table, Seat *seat, Connection *connection,
                                  const Join *join);

// Whether the token is that of an episode of the connection's user that has yet to end.
bool seat_session_is_running(const SessionTable *table, const char *token,
                             const Connection *connection);

// Moves the session to the connection and brings the client up to date. Returns false for an
// unknown token, or another user's.
bool seat_session_resume(SessionTable *table, const char *token, Connection *connection,
                         SeatNumber number);

// Takes the session from its connection, and starts the grace period.
void seat_session_mark_absent(SeatSession *session);

// Ends the episode as `incomplete`, unless it has ended.
void seat_session_abandon(SeatSession *session);

void session_table_expire_absent(SessionTable *table, int64_t now_ns);
// Frees all but the newest `keep`.
void session_table_forget_ended(SessionTable *table, size_t keep);

// Sets the status of each unconfirmed episode whose client has answered, or has run out of time.
void session_table_confirm_ends(SessionTable *table);

// Prefetches the seats of an actions message's entries, which are yet to be checked.
void seat_sessions_prefetch(const Connection *connection, const msgpack_object *entries);
