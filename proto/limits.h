// The protocol's version and limits. docs/protocol.md lists them for clients.
#pragma once

#define PROTOCOL_VERSION 1
#define DEFAULT_ADDRESS "127.0.0.1:7430"

#define CLIENT_MESSAGE_MAX_BYTES (64 * 1024)
#define SERVER_MESSAGE_MAX_BYTES (8 * 1024 * 1024)
// One datagram. ENet would silently send a larger unreliable packet reliably.
#define BATCH_MAX_BYTES 1200

// Datagrams that a client may leave unacknowledged, and more for each seat that it has held at
// once.
#define BACKLOG_DATAGRAMS 1024
#define BACKLOG_DATAGRAMS_PER_SEAT 24

#define CONNECTIONS_MAX 1024
#define SEATS_MAX 65536
#define SEATS_DEFAULT 4096
#define BRANCHES_ASKED_MAX 1024 // for each connection, and not yet answered
#define FOLLOWS_MAX 16          // for each connection

// How many frames beyond its next one a seat's actions may be for.
#define ACTION_WINDOW 64

// On a server that requires invites. A stranger has yet to prove that it holds one.
#define SEAL_BYTES 24      // what encryption adds to a packet
#define REPLAY_WINDOW 1024 // how many packets may overtake an unreliable one
#define KNOCK_MAX_BYTES 256
#define HANDSHAKE_TIMEOUT_S 5
#define STRANGERS_MAX 256
#define STRANGERS_PER_ADDRESS_MAX 64
#define INVITES_MAX 4096
#define INVITE_SEATS_DEFAULT 128
#define INVITE_CONNECTIONS_MAX 64

#define ASSET_CHUNK_BYTES (64 * 1024)

#define HELLO_TIMEOUT_S 5
#define PEER_TIMEOUT_DEFAULT_S 10
#define PEER_TIMEOUT_MAX_S 3600
#define STALL_TIMEOUT_DEFAULT_S 5
#define GRACE_DEFAULT_S 20
#define GRACE_MAX_S 3600
#define PAUSE_MAX_S 600

#define TOKEN_SIZE 33 // 128 bits in hexadecimal, and the terminator

#define IMAGE_SIDE_MIN 8
#define CAPTURE_EVERY_MAX 1800
