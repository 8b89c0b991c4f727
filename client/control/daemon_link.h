// A command's connection to the control socket of the daemon that owns a store.
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "client/lib/simtrace.h"
#include "common/base/array.h"
#include "common/base/error.h"
#include "proto/control/scenario_options.h"

typedef struct DaemonLink {
    const char *store;
    int socket;
    pid_t child;    // 0 unless this command started the daemon
    json_t *status; // as it was on connecting
    json_t *pass;   // the reply that holds its local invite, once asked for
    bool is_broken; // a reply did not come
    Bytes received;
    // The offered scenario's parameters as its episodes store them, with the declared defaults.
    char stored_params[SETTINGS_SIZE];
    bool has_offered;  // a scenario
    int64_t log_bytes; // that a private daemon had written by then, or else on connecting
} DaemonLink;

// These borrow `store`. Close the link only if they succeed.

// Fails if no daemon is running.
bool daemon_link_attach(DaemonLink *link, const char *store, Error *error);
// Starts a private daemon if none is running, which creates the store if need be.
bool daemon_link_open(DaemonLink *link, const char *store, Error *error);
// For checking replays. Unless this user can command a running daemon, it starts one that only
// reads the store, and so needs no write access and migrates nothing.
bool daemon_link_open_read_only(DaemonLink *link, const char *store, Error *error);

// If that leaves a private daemon unused, waits until it has saved everything and exited. After
// an offer, says where that daemon's log is if it has grown.
void daemon_link_close(DaemonLink *link);
// For a program that still has seats. A stopping daemon completes only the episodes of clients that
// answer it, so `service` is called meanwhile.
void daemon_link_close_servicing(DaemonLink *link, void (*service)(void *context), void *context);

// Sets the address, and the invite if the daemon requires one, with which this machine can play on
// the daemon. Both last as long as the link. The client's own name is the one recorded.
bool daemon_link_connect_options(DaemonLink *link, SimtraceConnectOptions *options, Error *error);

// Has the daemon offer the scenario, from its files as they are now, and logs any warning. `setup`
// has been through scenario_options_apply, and gets the name and the parameters to join with.
bool daemon_link_offer(DaemonLink *link, const ScenarioOptions *options, EpisodeSetup *setup,
                       Error *error);

// Takes over the request. The caller frees the reply. A reply that reports an error is one here.
json_t *daemon_link_ask(DaemonLink *link, json_t *request, Error *error);

// Requests that are in flight together.
typedef struct RequestSeries {
    size_t count;
    void *context;
    json_t *(*make)(void *context, size_t index);
    // Borrows the reply, which may have an "error". Replies come in any order.
    void (*take)(void *context, size_t index, json_t *reply);
} RequestSeries;

// Fails only if the daemon is lost.
bool daemon_link_ask_all(DaemonLink *link, const RequestSeries *series, Error *error);

// Whether the reply is a success. If not, fills in the error that it reports.
bool daemon_reply_is_ok(const json_t *reply, Error *error);
