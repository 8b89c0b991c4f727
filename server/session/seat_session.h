// A network client's claim on a seat. It reports the seat's events to whichever connection holds
// it, and outlives both, so that a client that reconnects can carry on or learn how things ended.
#pragma once

#include "server/session/seat_updates.h"

typedef struct SeatSession {
    Server *server;
    Link link; // in its connection's list, or among the server's absent or spent tickets
    char token[TOKEN_SIZE];
    User *user;            // the only one who may redeem it
    Seat *seat;            // NULL once it is spent
    Subscriber subscriber; // has no connection while its client is absent, and once it is spent
    bool wants_notes;
    bool is_forfeited;
    int64_t expires_ns;    // while its client is absent
    int32_t resumed_frame; // the seat's next frame when its client last came back
    Link unconfirmed_link; // see presence.h
    int64_t ended_ns;
    ScriptFailure *script_failure; // the first that its client was to be told of

    // What a client may have missed at the end.
    Step last_step;
    Snapshot last_snapshot;
    Closed closed;
} SeatSession;

// Tells the client that it has joined.
void seat_session_create(Seat *seat, Connection *connection, const Join *join);

// Moves the ticket to the connection and brings the client up to date. Returns false for an
// unknown token, or another guest's.
bool seat_session_resume(const char *token, Connection *connection, SeatNumber number);

// Takes the ticket from its connection, and starts the grace period.
void seat_session_mark_absent(SeatSession *session);

// Ends the episode as `incomplete`, unless it has ended.
void seat_session_abandon(SeatSession *session);

void sessions_expire_absent(Server *server, int64_t now_ns);
// Frees all but the newest `keep`.
void sessions_forget_ended(Server *server, size_t keep);
