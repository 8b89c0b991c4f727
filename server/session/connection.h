// The state of one network client, and sending to it. server.h opens and closes connections, and
// dispatch.h handles what they send.
#pragma once

#include "common/model/platform.h"
#include "proto/messages/messages.h"
#include "server/session/rate_limit.h"
#include "server/session/user.h"

// Both are opaque here.
typedef struct Server Server;
typedef struct Participant Participant;

// Set the first two members of a zeroed one.
typedef struct ConnectionSet {
    const ServerConfig *config;
    const ServerIo *io;
    List all;
    Snapshot snapshot; // scratch
    Snapshot dense;    // scratch
    Bytes entry, task; // scratch
} ConnectionSet;

typedef struct Connection {
    ConnectionSet *set;
    Server *server; // its owner
    Link link;
    void *peer;
    User *user;               // NULL on a server without invites
    Participant *participant; // NULL unless its invite is for a study
    int64_t opened_ns;
    bool greeted;
    bool may_watch;     // other people's live episodes
    bool sparse_actors; // as in its hello
    bool is_outdated;   // it cannot follow one of its worlds, and is to be kicked
    char client_name[NAME_SIZE];
    SendBuffer send_buffer;
    List sessions, spectators, branches;
    List pending_joins; // its joins in the join queue
    AssetSet assets;    // that it has been offered, and so may fetch
    Map sessions_by_seat, pending_joins_by_seat;
    RateLimits rate_limits;
    Map saved_states;                   // by the client's numbers
    char platform_id[PLATFORM_ID_SIZE]; // in a participant's link, if their study keeps one
} Connection;

Connection *connection_create(ConnectionSet *set, void *peer);
// Only once it has no sessions, spectators, branches, pending joins or saved states.
void connection_destroy(Connection *connection);

// Call it before the connection's first packet.
void connection_set_user(Connection *connection, User *user);

void connection_refuse_seat(Connection *connection, SeatNumber seat, const char *code,
                            const char *why);

// Charges requests to its rate limits. If it is false, the client must be kicked with the fault.
bool connection_charge(Connection *connection, RequestKind request_kind, size_t amount,
                       Refusal *fault);
