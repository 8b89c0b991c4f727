// The server's core with a fake clock, network and capture pool, over a real store in a temporary
// folder. Nothing happens until the test says so.
#pragma once

#include "proto/messages/messages.h"
#include "server/session/dispatch.h"
#include "server/study/participant.h"

// What one client has heard. The single fields hold the latest of their kind.
typedef struct FixtureClient {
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
} FixtureClient;

typedef struct ServerFixture {
    Server *server;
    StudyRegistry studies;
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
    Array(Record *) records_reading;
    uint64_t random_counter;
    Array(FixtureClient *) clients;
} ServerFixture;

// With images at the default size. `script` is the Lua of its scenario, or NULL for `range`.
ServerFixture *fixture_create(const char *script);
// Stops the server, and checks that it does stop.
void fixture_destroy(ServerFixture *fixture);

// Runs the server, the disk and the workers until none has anything to do. No time passes.
void fixture_settle(ServerFixture *fixture);
// Lets time pass, waking the server exactly when it asked to be woken.
void fixture_advance(ServerFixture *fixture, int64_t duration_ns);

// Connects without saying anything. The fixture owns the client.
FixtureClient *fixture_dial(ServerFixture *fixture);
// Connects and says hello.
FixtureClient *fixture_connect(ServerFixture *fixture);
void fixture_send(FixtureClient *client, const MessageType *type, const void *body);
void fixture_join(ServerFixture *fixture, FixtureClient *client, SeatNumber seat, Pace pace,
                  bool capture);
void fixture_send_actions(FixtureClient *client, const ActionRun *run);
// Sends one action, and settles.
void fixture_act(ServerFixture *fixture, FixtureClient *client, SeatNumber seat, int32_t frame,
                 Action action);

// Replays all the episodes that the SQL condition chooses, as one match, and returns how many were
// exact.
size_t fixture_replay(ServerFixture *fixture, const char *condition);

// The first column of the query's first row.
int64_t fixture_query(const ServerFixture *fixture, const char *sql);
