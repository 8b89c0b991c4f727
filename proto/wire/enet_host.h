// ENet, set up the same way for the server and its clients.
#pragma once

#include <enet/enet.h>

#include "proto/wire/limits.h"
#include "proto/wire/send_buffer.h"

#define ADDRESS_TEXT_SIZE 24

// Takes HOST:PORT, where HOST is a name or an IPv4 address.
bool address_parse(const char *text, ENetAddress *address, Error *error);
// Whether a client could dial it, as far as can be told without looking the host up.
bool address_check(const char *text, Error *error);
void address_format(ENetAddress address, char text[ADDRESS_TEXT_SIZE]);
bool address_is_loopback(ENetAddress address);

// Afterwards the host's `address` has the port that it got.
ENetHost *enet_transport_listen(ENetAddress address, size_t peer_count, Error *error);

// A host whose only peer is connecting to the address. With a server on this machine, both sides
// put several packets into each datagram.
ENetHost *enet_transport_connect(ENetAddress address, bool is_local, Error *error);

// Call once a peer has connected. It is dropped after staying silent for that long.
void enet_transport_configure_peer(ENetPeer *peer, int timeout_s);

// About how many it takes.
size_t enet_transport_datagrams(size_t packet_bytes);

// Queues the packet until the next flush or service. Unless `backlog` is NULL, the packet's
// datagrams count toward it until they have been delivered or dropped.
void enet_transport_send(ENetPeer *peer, const Packet *packet, size_t *backlog);

// A received event's packet is destroyed when the handler returns.
typedef void (*TransportHandler)(void *context, const ENetEvent *event);

// Sends, receives and handles what is due, without waiting. Returns false if a dialled address has
// answered that nothing listens there.
bool enet_transport_service(ENetHost *host, TransportHandler handler, void *context);
