// Relays one player's messages between their page and the daemon: the invite, the handshake, and
// then each message, encrypted or decrypted. It does no I/O. docs/reference/protocol.md has what
// the page sends.
#pragma once

#include "client/lib/client_crypto.h"
#include "client/web/gateway/join_policy.h"
#include "client/web/gateway/queue.h"
#include "common/store/local_access.h"

typedef enum BridgeStage {
    BRIDGE_AWAITING_INVITE,
    BRIDGE_AWAITING_HELLO, // so that an idle page holds no connection to the daemon
    BRIDGE_READY,          // to connect
    BRIDGE_HANDSHAKING,
    BRIDGE_AWAITING_WELCOME, // the daemon has yet to answer the page
    BRIDGE_OPEN,
    BRIDGE_CLOSED, // only what `to_page` holds is still sent
} BridgeStage;

// Set `policy` and `local_access_result`, and bind `to_daemon`, in a zeroed one.
typedef struct Bridge {
    const JoinPolicy *policy;
    PacketDelegate to_daemon;
    Queue to_page; // for the owner to empty
    BridgeStage stage;
    LocalAccessResult local_access_result; // on the browser's user, for a page that has no invite

    ClientCrypto *crypto;  // NULL without an invite
    Key server;            // the invite's
    Bytes partial_message; // the fragments of the page's next message
    Queue early;           // from the page, before the daemon can be sent it
    Bytes amended;
    int32_t timeout_s; // of the page's hello
} Bridge;

void bridge_free(Bridge *bridge);

// Takes a fragment of a WebSocket message.
void bridge_on_page_data(Bridge *bridge, Span piece, bool is_text, bool is_last);

// Refuses it, and is false, if its invite is for a daemon with another public key.
bool bridge_check_server(Bridge *bridge, const Key *server);

// Call when a connection to the daemon, started at BRIDGE_READY, has been made.
void bridge_connect(Bridge *bridge);
void bridge_on_daemon_packet(Bridge *bridge, const Packet *packet);

// Closes it with a `goodbye`, after which a page does not come back.
void bridge_refuse(Bridge *bridge, const char *code, const char *why);
// Closes it as a broken link would, so that the page connects again and resumes.
void bridge_disconnect(Bridge *bridge);
