// Authenticates and encrypts ENet peers. A peer gets a Connection only once it has proved that it
// holds an invite, and from then on every packet is encrypted. On a server that does not require
// invites of everyone, this applies to the peers that local_access.h does not admit, and to those
// that begin with a handshake.
#pragma once

#include "server/net/invite_store.h"
#include "server/net/udp_listener.h"

typedef struct PeerAuth PeerAuth;

// Borrows both.
PeerAuth *peer_auth_create(UdpListener *listener, InviteStore *invites);
void peer_auth_destroy(PeerAuth *auth);

// Peers that are admitted from now on connect to this server.
void peer_auth_start(PeerAuth *auth, Server *server);

// A peer that needs no invite gets its Connection at once.
void peer_auth_connect(PeerAuth *auth, ENetPeer *peer);
bool peer_auth_handles(PeerAuth *auth, const ENetPeer *peer);
// If the packet is a handshake init and the peer's first, takes the peer back from the core.
bool peer_auth_take_over(PeerAuth *auth, ENetPeer *peer, Span packet);
// For a peer that it has.
void peer_auth_receive(PeerAuth *auth, ENetPeer *peer, Span packet);

// Encrypts the packet, if the peer has a cipher, and sends it.
void peer_auth_send(PeerAuth *auth, ENetPeer *peer, const Packet *packet);

// Drops the unauthenticated peers that have timed out, or are too many. Call it after each service.
void peer_auth_sweep(PeerAuth *auth);
