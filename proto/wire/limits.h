// The protocol's version and limits. docs/reference/limits.md says what happens past each.
#pragma once

#define PROTOCOL_VERSION 1
#define DEFAULT_ADDRESS "127.0.0.1:7430"

#define CLIENT_MESSAGE_MAX_BYTES (64 * 1024)
#define SERVER_MESSAGE_MAX_BYTES (8 * 1024 * 1024)
// One datagram. ENet would silently send a larger unreliable packet reliably.
#define BATCH_MAX_BYTES 1200
// Of the larger realtime steps that a player has yet to see. ENet keeps no more in flight.
#define UNSEEN_STEPS_MAX_BYTES (64 * 1024)

// Datagrams that a client may leave unacknowledged, and more for each seat that it has held at
// once.
#define BACKLOG_DATAGRAMS 1024
#define BACKLOG_DATAGRAMS_PER_SEAT 24

#define CONNECTIONS_MAX 1024
#define SEATS_MAX 65536
#define SEATS_DEFAULT 4096
#define BRANCHES_ASKED_MAX 1024   // for each connection, and not yet answered
#define BRANCHES_WAITING_MAX 8192 // of all connections
#define JOINS_WAITING_MAX 65536   // likewise
#define FOLLOWS_MAX 16            // for each connection

// A connection's rates: so many at once, and then so many a second. A message counts once more for
// each whole unit of its size.
#define MESSAGE_UNIT_BYTES 1024
#define MESSAGES_BURST 16384
#define MESSAGES_PER_S 2000
#define MESSAGES_PER_SEAT_PER_S 120
#define MESSAGES_EARNED 4 // by each frame that is played, and each episode that starts
#define RESUMES_BURST 256
#define RESUMES_PER_S 100
#define FOLLOWS_BURST 256
#define FOLLOWS_PER_S 50
#define FETCHES_PER_CHUNK 2
#define FETCHES_PER_S 16
#define EXPEDITES_BURST 64
#define EXPEDITES_PER_S 20
#define ROUNDS_BURST 32 // of a participant, whichever their connection
#define ROUNDS_PER_S 2

// How many frames beyond its next one a seat's actions may be for.
#define ACTION_WINDOW 64

// On a server that requires invites. A pending peer has yet to prove that it holds one.
#define SEAL_BYTES 24      // what encryption adds to a packet
#define REPLAY_WINDOW 1024 // how many packets may overtake an unreliable one
#define HANDSHAKE_INIT_MAX_BYTES 256
#define HANDSHAKE_TIMEOUT_S 5
#define PENDING_PEERS_MAX 256
#define PENDING_PEERS_PER_ADDRESS_MAX 64
#define HANDSHAKES_BURST 512
#define HANDSHAKES_PER_S 500
#define HANDSHAKES_PER_ADDRESS_BURST 256
#define HANDSHAKES_PER_ADDRESS_PER_S 50
#define INVITES_MAX 4096
#define INVITE_SEATS_DEFAULT 128
#define INVITE_CONNECTIONS_MAX 64

#define ASSET_CHUNK_BYTES (64 * 1024)
// What libsimtrace keeps for one connection.
#define CLIENT_ASSETS_MAX 16384
#define CLIENT_ASSETS_MAX_BYTES (4 * WORLD_ASSETS_MAX_BYTES)
#define HELD_BACK_MAX_BYTES (256 * 1024 * 1024)

#define HELLO_TIMEOUT_S 5
#define PEER_TIMEOUT_DEFAULT_S 10
#define PEER_TIMEOUT_MAX_S 3600
#define STALL_TIMEOUT_DEFAULT_S 5
#define END_ANSWER_MIN_S 3
#define END_ANSWER_MAX_S 20
#define GRACE_DEFAULT_S 20
#define GRACE_MAX_S 3600
#define PAUSE_MAX_S 600

#define TOKEN_SIZE 33 // 128 bits in hexadecimal, and the terminator

#define IMAGE_SIDE_MIN 8
#define CAPTURE_EVERY_MAX 1800
