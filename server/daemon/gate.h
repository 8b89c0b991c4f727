// Stands between ENet and the core. A peer gets a Connection only once it has proved that it holds
// an invite, and from then on every packet is sealed. A server that does not require invites of
// everyone leaves to the gate those peers that local_access.h does not admit, and those that begin
// by showing an invite.
#pragma once

#include "server/daemon/network.h"

// Borrows both.
Gate *gate_create(Network *network, GuestList *guests);
void gate_destroy(Gate *gate);

void gate_connect(Gate *gate, ENetPeer *peer);
bool gate_has(Gate *gate, const ENetPeer *peer);
// If the packet is a knock and the peer's first, takes the peer back from the core.
bool gate_take_over(Gate *gate, ENetPeer *peer, Span packet);
// For a peer that it has.
void gate_receive(Gate *gate, ENetPeer *peer, Span packet);

// The packet as it must go to that peer. It lasts until the next call.
Packet gate_seal(Gate *gate, const ENetPeer *peer, const Packet *packet);

// Drops the strangers who have had their time, or are too many. Call it after each service.
void gate_sweep(Gate *gate);
