// The server's core with a fake clock, network and capture pool, over a real store in a temporary
// folder. Nothing happens until the test says so.
#pragma once

#include "proto/messages.h"
#include "server/daemon/core/connection.h"

// What one client has heard. The single fields hold the latest of their kind.
typedef struct RigClient {
    Connection *connection;   // NULL once the server has hung up
    PacketDelegate on_packet; // gets them all, as they are
    Joined joined;
    Step step;
    Snapshot snapshot;
    Ended ended;
    Closed closed;
    Goodbye goodbye;
    int64_t silent_since_ns; // unless 0, when it stopped acknowledging packets
    int steps, packets, unreliable_packets;
    size_t largest_unreliable_bytes;
} RigClient;

typedef struct Rig {
    Server *server;
    Scenario scenario; // of the script
    int64_t now_ns;
    char store[64];
    JobRunner runner;

    // While one is set, its jobs wait.
    bool disk_stalled, workers_stalled;
    bool disk_full;
    bool records_replays;
    List store_jobs, capture_jobs;
    Array(RecordJob *) record_jobs;
    uint64_t random_counter;
    Array(RigClient *) clients;
} Rig;

// With images at the default size. `script` is the Lua of its scenario, or NULL for `range`.
Rig *rig_create(const char *script);
// Stops the server, and checks that it does stop.
void rig_destroy(Rig *rig);

// Runs the server, the disk and the workers until none has anything to do. No time passes.
void rig_settle(Rig *rig);
// Lets time pass, waking the server exactly when it asked to be woken.
void rig_advance(Rig *rig, int64_t duration_ns);

// Connects without saying anything. The rig owns the client.
RigClient *rig_dial(Rig *rig);
// Connects and says hello.
RigClient *rig_connect(Rig *rig);
void rig_send(RigClient *client, const MessageType *type, const void *body);
void rig_join(Rig *rig, RigClient *client, SeatNumber seat, Pace pace, bool capture);
void rig_send_actions(RigClient *client, const ActionRun *run);
// Sends one action, and settles.
void rig_act(Rig *rig, RigClient *client, SeatNumber seat, int32_t frame, Action action);

// Replays all the episodes that the SQL condition chooses, as one match, and returns how many were
// exact.
size_t rig_replay(Rig *rig, const char *condition);

// The first column of the query's first row.
int64_t rig_query(const Rig *rig, const char *sql);
