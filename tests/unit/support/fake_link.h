// libsimtrace's client joined to a rig's server by a seeded network that delays, reorders and loses
// packets. As in ENet, a reliable packet is sent again until it arrives, and holds up later ones.
#pragma once

#include "client/lib/client.h"
#include "common/base/random.h"
#include "tests/unit/support/server_fixture.h"

typedef struct LinkConditions {
    double round_trip_ms;
    double jitter_ms; // each packet's delay is off by up to this much, either way
    double loss;      // of the packets in each direction
} LinkConditions;

typedef struct DelayedPacket {
    int64_t arrives_ns;
    bool to_server;
    Bytes bytes;
} DelayedPacket;

typedef struct FakeLink {
    // These may be changed at any time.
    LinkConditions conditions;
    double clock_error; // 0.01 makes the client's clock run 1% fast
    bool keeps_events;  // for simtrace_poll

    ServerFixture *fixture;
    SimtraceClient *client;
    Transport transport; // only says that the link is up; the packets go past it
    FixtureClient *peer;
    int64_t client_now_ns;
    Random random;
    Array(DelayedPacket) in_flight;
    int64_t reliable_until_ns[2]; // by `to_server`
} FakeLink;

// Returns once the client has been welcomed.
FakeLink *fake_link_create(ServerFixture *fixture, LinkConditions conditions, uint64_t seed);
// After fixture_destroy.
void fake_link_destroy(FakeLink *link);

// Sends the client's packets, and lets a millisecond pass. Unless it keeps them, the client's
// events are dropped, and its seats last until the link is destroyed.
void fake_link_tick(FakeLink *link);
