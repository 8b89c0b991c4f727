// The gateway's loop. libwebsockets waits on the browsers' sockets, and on one epoll descriptor
// that stands for the listening socket and every upstream connection.
#pragma once

#include <libwebsockets.h>

#include "client/web/gateway/daemon_monitor.h"
#include "client/web/gateway/program/static_files.h"
#include "common/base/list.h"
#include "common/base/systemd_notify.h"
#include "common/store/local_access.h"
#include "proto/control/player_url.h"

// Set the first four members of a zeroed one. It must not move in memory.
typedef struct Gateway {
    WebUrl url;
    JoinPolicy policy;
    DaemonMonitor monitor;
    LocalAccess local_access;

    ENetAddress address; // with the port that it got
    int listener, epoll;
    struct lws_context *context;
    struct lws_vhost *vhost;
    lws_sorted_usec_list_t timer;
    SystemdNotifier service;
    List pending, players; // of WebConnections, oldest first
    size_t connecting_count;
    uint64_t address_salt;
    bool is_accept_paused; // it could not accept, and waits for the timer to try again
    UnmarkedLinks unmarked_links;
    Bytes frame; // scratch
} Gateway;

// `certificate` and `key` are PEM files, or both NULL. Close the gateway even if this fails.
bool gateway_open(Gateway *gateway, ENetAddress address, const char *certificate, const char *key,
                  Error *error);
// Serves until a signal arrives.
void gateway_run(Gateway *gateway);
void gateway_close(Gateway *gateway);
