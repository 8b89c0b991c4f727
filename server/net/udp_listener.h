// The UDP socket: who may use it without an invite, sending to its peers, and disconnecting them.
#pragma once

#include "common/store/local_access.h"
#include "proto/wire/enet_host.h"
#include "server/session/server.h"

// A full ENet host ignores new peers, which should get a refusal. So there is room for every
// unauthenticated peer, and for as many again to arrive between two sweeps.
#define AUTH_PEERS_MAX (CONNECTIONS_MAX + 2 * PENDING_PEERS_MAX)

// Of one peer.
typedef struct Backlog {
    size_t datagrams;     // on their way
    size_t largest_bytes; // of all the packets that it has been sent
} Backlog;

typedef struct UdpListener {
    ENetHost *host;
    bool requires_invites;
    LocalAccess local_access; // who needs none otherwise
    char address[ADDRESS_TEXT_SIZE];
    bool has_unsent;
    Backlog backlogs[AUTH_PEERS_MAX];
} UdpListener;

// Whether this system tells which user a loopback peer is.
bool udp_listener_can_identify_users(const UdpListener *listener);
// For a peer of a daemon that does not require invites of everyone.
LocalAccessResult udp_listener_check_peer(UdpListener *listener, const ENetPeer *peer);

// Backpressure: a client that keeps asking and never reads the answers would fill the daemon's
// memory. The peer must have a Connection.
bool udp_listener_is_backlogged(const UdpListener *listener, const ENetPeer *peer);

// Disconnects at once, as if the link had broken: the peer's seats wait for it to come back.
void udp_listener_drop(ENetPeer *peer);

// Sends the packet as it is. peer_auth_send encrypts first.
void udp_listener_send(UdpListener *listener, ENetPeer *peer, const Packet *packet);
void udp_listener_disconnect(UdpListener *listener, ENetPeer *peer);
