// Services ENet's socket on the event loop, and routes each packet to peer_auth or to its
// connection.
#pragma once

#include <uv.h>

#include "server/net/peer_auth.h"

typedef struct Network {
    UdpListener listener; // set its `local_access` before network_start
    PeerAuth *auth;
    uv_poll_t poll;
} Network;

// Borrows the invites. Once they are loaded their invites are taken, whether or not they are
// required.
bool network_bind(Network *network, ENetAddress address, InviteStore *invites,
                  bool requires_invites, Error *error);
void network_start(Network *network, uv_loop_t *loop, Server *server);

// Reads what has arrived and resends what is overdue.
void network_service(Network *network);
void network_flush(Network *network);

// Whether any peer is connected, or has yet to acknowledge its disconnection.
bool network_has_peers(const Network *network);

// Once the loop has closed its handles.
void network_free(Network *network);
