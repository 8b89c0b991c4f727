// Joins ENet's socket to the event loop and to the core's connections.
#pragma once

#include <uv.h>

#include "proto/transport.h"
#include "server/daemon/core/server.h"

// A full ENet host ignores newcomers. The spare slots let the core refuse them in words.
#define PEERS_MAX (CONNECTIONS_MAX + 32)

typedef struct Network {
    ENetHost *host;
    Server *server;
    uv_poll_t poll;
    char address[ADDRESS_TEXT_SIZE];
    bool has_unsent;
    size_t backlogs[PEERS_MAX]; // datagrams on their way to each peer
} Network;

bool network_bind(Network *network, ENetAddress address, Error *error);
void network_start(Network *network, uv_loop_t *loop, Server *server);

// Reads what has arrived and resends what is overdue.
void network_service(Network *network);
void network_flush(Network *network);

// Whether any peer is connected, or has yet to acknowledge being hung up on.
bool network_has_peers(const Network *network);

// Once the loop has closed its handles.
void network_free(Network *network);

// For the core's ports.
void network_send(Network *network, ENetPeer *peer, const Packet *packet);
void network_hang_up(Network *network, ENetPeer *peer);
