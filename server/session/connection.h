// One network client. Nothing that it sends is trusted, and what is wrong costs it alone.
#pragma once

#include "proto/messages/messages.h"
#include "server/session/rate_limit.h"

typedef struct User User;
typedef struct Participant Participant;

typedef struct Connection {
    Server *server;
    Link link;
    void *peer;
    User *user;               // NULL on a server without invites
    Participant *participant; // NULL unless its invite is for a study
    int64_t opened_ns;
    bool greeted;
    bool may_watch; // other people's live episodes
    char client_name[NAME_SIZE];
    SendBuffer send_buffer;
    List sessions, spectators, branches;
    List waiters;    // its joins in the foyer
    AssetSet assets; // that it has been offered, and so may fetch
    Map sessions_by_seat, waiters_by_seat;
    RateLimits rate_limits;
    size_t most_sessions; // that it has held at once
} Connection;

// Returns NULL, having hung up, if there is no room or the server has stopped.
Connection *connection_open(Server *server, void *peer);

// May hang up, which frees the connection.
void connection_receive(Connection *connection, Span packet);

// Starts the episode, or refuses it.
void connection_answer_join(Connection *connection, Join *join);

// The peer is gone. Frees the connection, whose seats wait for their client to come back.
void connection_lost(Connection *connection);

void connection_refuse_seat(Connection *connection, int64_t seat, const char *code,
                            const char *why);

// Says why and hangs up. Frees the connection, and ends its episodes as `incomplete`.
void connection_kick(Connection *connection, const char *code, const char *message);

// Dismisses it if the server is stopping and has saved everything. Returns whether it did.
bool connection_kick_if_stopped(Connection *connection);

// Dismisses a connection that has not said hello in time.
void connection_check_greeted(Connection *connection, int64_t now_ns);
