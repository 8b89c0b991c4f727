// Stands between ENet and the core. A peer gets a Connection only once it has proved that it holds
// an invite, and from then on every packet is sealed. A server that does not require invites of
// everyone leaves to the gate those peers that local_access.h does not admit, and those that begin
// by showing an invite.
#pragma once

#include "server/net/network.h"

// Borrows both.
PeerAuth *peer_auth_create(Network *network, InviteStore *users);
void peer_auth_destroy(PeerAuth *auth);

void peer_auth_connect(PeerAuth *auth, ENetPeer *peer);
bool peer_auth_has(PeerAuth *auth, const ENetPeer *peer);
// If the packet is a knock and the peer's first, takes the peer back from the core.
bool peer_auth_take_over(PeerAuth *auth, ENetPeer *peer, Span packet);
// For a peer that it has.
void peer_auth_receive(PeerAuth *auth, ENetPeer *peer, Span packet);

// The packet as it must go to that peer. It lasts until the next call.
Packet peer_auth_seal(PeerAuth *auth, const ENetPeer *peer, const Packet *packet);

// Drops the strangers who have had their time, or are too many. Call it after each service.
void peer_auth_sweep(PeerAuth *auth);
