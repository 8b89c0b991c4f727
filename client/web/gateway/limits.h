// The gateway's limits. docs/reference/limits.md lists them.
#pragma once

#include "proto/wire/limits.h"

#define PLAYERS_MAX 256
// Connections that the daemon has not admitted. Beyond this, the oldest from the busiest
// address is dropped.
#define PENDING_CONNECTIONS_MAX 256
// To the daemon all players come from one address, which has a limit on unauthenticated peers.
#define CONNECTING_MAX (PENDING_PEERS_PER_ADDRESS_MAX / 2)

#define REQUEST_HEADERS_MAX_BYTES 16384 // other programs on the same host may have set cookies
#define REQUEST_TIMEOUT_S 10
#define DOWNLOAD_TIMEOUT_S 120
#define WEB_HELLO_TIMEOUT_S 5 // for the invite and the first message together
#define CLOSE_TIMEOUT_S 2
#define PING_AFTER_S 1
// Or less, if the page's hello has a shorter timeout_s.
#define PAGE_SILENCE_S 30
#define DAEMON_SILENCE_S 5

#define INVITE_MESSAGE_MAX_BYTES 1024
#define PAGE_MESSAGE_MAX_BYTES (1 + CLIENT_MESSAGE_MAX_BYTES)
// What a page may send before the daemon is reached, and an upstream connection may have in flight.
#define EARLY_MAX_BYTES (2 * CLIENT_MESSAGE_MAX_BYTES)
#define UPSTREAM_BACKLOG_DATAGRAMS 256
// Waiting for a slow page: past the first, unreliable messages are dropped, and past the second,
// the connection is.
#define QUEUE_STALE_BYTES (64 * 1024)
#define QUEUE_MAX_BYTES (SERVER_MESSAGE_MAX_BYTES + 1024 * 1024)
