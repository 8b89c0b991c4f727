// Joins ENet's socket to the event loop and to the core's connections.
#pragma once

#include <uv.h>

#include "common/store/local_access.h"
#include "proto/wire/enet_host.h"
#include "server/net/invite_store.h"

// A full ENet host ignores newcomers, who should be refused in words. So there is room for every
// stranger, and for as many again to arrive between two sweeps.
#define AUTH_PEERS_MAX (CONNECTIONS_MAX + 2 * PENDING_PEERS_MAX)

typedef struct PeerAuth PeerAuth;

// Of one peer.
typedef struct Backlog {
    size_t datagrams;     // on their way
    size_t largest_bytes; // of all the packets that it has been sent
} Backlog;

typedef struct Network {
    ENetHost *host;
    Server *server;
    PeerAuth *auth;
    bool requires_invites;
    LocalAccess local_access; // who needs none otherwise. Set it before network_start.
    uv_poll_t poll;
    char address[ADDRESS_TEXT_SIZE];
    bool has_unsent;
    Backlog backlogs[AUTH_PEERS_MAX];
} Network;

// Borrows the guests. Once they are loaded their invites are taken, whether or not they are
// required.
bool network_bind(Network *network, ENetAddress address, InviteStore *users, bool requires_invites,
                  Error *error);
// Whether this system tells which user a loopback peer is.
bool network_can_identify_users(const Network *network);
// For a peer of a daemon that does not require invites of everyone.
LocalVerdict network_judge_peer(Network *network, const ENetPeer *peer);

void network_start(Network *network, uv_loop_t *loop, Server *server);

// Reads what has arrived and resends what is overdue.
void network_service(Network *network);
void network_flush(Network *network);

// Whether any peer is connected, or has yet to acknowledge being hung up on.
bool network_has_peers(const Network *network);

// Once the loop has closed its handles.
void network_free(Network *network);

// Disconnects at once, as if the link had broken: the peer's seats wait for it to come back.
void network_drop(ENetPeer *peer);

// For the core's ports, and the gate.
void network_send(Network *network, ENetPeer *peer, const Packet *packet);
void network_hang_up(Network *network, ENetPeer *peer);
