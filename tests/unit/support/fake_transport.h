// A whole libsimtrace client, redialling included, on a seeded network to a rig's server. Packets
// are delayed, lost, doubled and reordered. As in ENet, reliable ones arrive once and in order for
// as long as their connection lasts.
#pragma once

#include "client/lib/client.h"
#include "tests/unit/support/fake_link.h"

typedef struct Line Line;

typedef struct FakeTransport {
    Transport transport;

    // These may be changed at any time.
    LinkConditions conditions;
    double doubling;         // the share of unreliable packets that arrive twice
    int64_t paused_until_ns; // nothing arrives before then
    int64_t down_until_ns;   // no dialling is answered before then

    ServerFixture *fixture;
    Random random;
    Array(Line *) lines; // every connection so far
    Line *line;          // the one that the client is on, or NULL
} FakeTransport;

// The client starts to dial.
SimtraceClient *fake_transport_connect(ServerFixture *fixture, uint64_t seed,
                                       FakeTransport **transport);
// Frees both, after fixture_destroy.
void fake_transport_close(SimtraceClient *client);

// Hands the server what has reached it by now. The client gets its share when it is polled.
void fake_transport_deliver(FakeTransport *transport);

// Breaks the connection, and loses what is on its way. Each end notices in its own time.
void fake_transport_cut(FakeTransport *transport);
