// A whole libsimtrace client, redialling included, on a seeded network to a rig's server. Packets
// are delayed, lost, doubled and reordered. As in ENet, reliable ones arrive once and in order for
// as long as their connection lasts.
#pragma once

#include "client/lib/client.h"
#include "tests/unit/support/fake_link.h"

typedef struct Line Line;

typedef struct FakeCarrier {
    Carrier carrier;

    // These may be changed at any time.
    Weather weather;
    double doubling;         // the share of unreliable packets that arrive twice
    int64_t paused_until_ns; // nothing arrives before then
    int64_t down_until_ns;   // no dialling is answered before then

    Rig *rig;
    Random random;
    Array(Line *) lines; // every connection so far
    Line *line;          // the one that the client is on, or NULL
} FakeCarrier;

// The client starts to dial.
SimtraceClient *fake_carrier_connect(Rig *rig, uint64_t seed, FakeCarrier **carrier);
// Frees both, after rig_destroy.
void fake_carrier_close(SimtraceClient *client);

// Hands the server what has reached it by now. The client gets its share when it is polled.
void fake_carrier_deliver(FakeCarrier *carrier);

// Breaks the connection, and loses what is on its way. Each end notices in its own time.
void fake_carrier_cut(FakeCarrier *carrier);
