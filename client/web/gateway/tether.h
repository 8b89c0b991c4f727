// The gateway's hold on the store's daemon, across that daemon's restarts.
#pragma once

#include "client/cli/daemon_link.h"
#include "client/web/gateway/terms.h"
#include "proto/keys.h"
#include "proto/transport.h"

// Set the first four members of a zeroed one.
typedef struct Tether {
    const char *store;
    const ScenarioOptions *scenario;
    Terms *terms;     // gets the scenario's name and parameters, as the daemon offers it
    bool only_attach; // it starts no private daemon

    bool is_held;
    DaemonLink link;
    ENetAddress address;
    bool knows_key; // of this daemon
    Key key;
    int64_t retry_ns;
    Error complaint; // the latest that was logged
} Tether;

// With `only_attach`, it is no failure that no daemon runs yet.
bool tether_open(Tether *tether, Error *error);
// As daemon_link_close_servicing.
void tether_close(Tether *tether, void (*service)(void *context), void *context);

// Notices, and logs, that the daemon has gone.
void tether_check(Tether *tether);

// Call when a handshake with the daemon has shown its public key.
void tether_learn_key(Tether *tether, Key key);

// Whether there is a daemon at `address`. If it had gone, this finds or starts the next.
bool tether_reach(Tether *tether);
