// Stands between ENet and the core on a server that requires invites. A peer gets a Connection only
// once it has proved that it holds one, and from then on every packet is sealed.
#pragma once

#include "server/daemon/network.h"

// Borrows both.
Gate *gate_create(Network *network, GuestList *guests);
void gate_destroy(Gate *gate);

void gate_connect(Gate *gate, ENetPeer *peer);
void gate_receive(Gate *gate, ENetPeer *peer, Span packet);

// The packet as it must go to that peer. It lasts until the next call.
Packet gate_seal(Gate *gate, const ENetPeer *peer, const Packet *packet);

// Drops the strangers who have had their time, or are too many. Call it after each service.
void gate_sweep(Gate *gate);
