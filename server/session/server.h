// Owns the matches, connections, sessions and queues, and runs their update loop. It has no I/O and
// no clock of its own: packets come in through dispatch.h, and everything goes out through
// ServerIo.
#pragma once

#include "server/core/scheduler.h"
#include "server/session/join_queue.h"
#include "server/session/saved_states.h"

// What the layer above, server/study, does for the connections of participants. That layer
// explains each. All but `identify` are called only for a connection that has a participant.
typedef struct ParticipantHooks {
    void *context;
    bool (*identify)(void *context, Connection *connection, Refusal *fault);
    const char *(*study_name)(const Connection *connection);
    void (*greet)(Connection *connection);
    void (*answer)(Connection *connection, bool agrees);
    bool (*set_platform_id)(Connection *connection, const char *id, Refusal *fault);
    void (*check_time)(Connection *connection);
    void (*join)(Connection *connection, Join *join);
    void (*take_over)(Connection *connection);
    void (*leave)(Connection *connection);
} ParticipantHooks;

struct Server {
    ServerConfig config;
    ServerIo io;
    RecordingContext recording_context;
    MatchSet matches;
    Scheduler scheduler;
    Admission admission;
    ConnectionSet connections;
    SessionTable sessions;
    BranchQueue branches;
    JoinQueue join_queue;
    SavedStates saved_states;
    ParticipantHooks participant_hooks;
    int64_t housekeeping_due_ns;
};

// Set `participant_hooks`, as study_registry_init does, before the first connection.
Server *server_create(const ServerConfig *config, const ServerIo *io);

// Only once it has stopped.
void server_destroy(Server *server);

// Steps the worlds and sends what is due. Call it after anything has been passed to the server, and
// again by the time that it returns.
int64_t server_update(Server *server);

// Ends every episode as `manual_abort` with the given status, and admits no more.
void server_stop(Server *server, Status status);

// Whether every recording is finished and every client has been told.
bool server_has_stopped(const Server *server);

// Returns NULL, having disconnected, if there is no room or the server has stopped.
Connection *server_connect(Server *server, void *peer);

// The peer is gone. Frees the connection, whose seats wait for their client to come back.
void server_disconnect(Connection *connection);

// Says why and disconnects. Frees the connection, and ends its episodes as `incomplete`.
void server_kick(Connection *connection, const char *code, const char *message);

// Saves the user's running episodes as `manual_abort`, and kicks each of their connections.
void server_kick_user(Server *server, const User *user);
