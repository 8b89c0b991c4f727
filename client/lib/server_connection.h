// A client's connection to its server: connecting, the hello and welcome, and reconnecting.
#pragma once

#include "client/lib/transport.h"
#include "proto/messages/messages.h"

typedef enum ServerConnectionState {
    SERVER_CONNECTION_CONNECTING,
    SERVER_CONNECTION_UP,
    SERVER_CONNECTION_FAILED, // for good; `error` says why
} ServerConnectionState;

DECLARE_DELEGATE(MessageDelegate, message_delegate, const Message)

typedef struct ServerConnection {
    ServerConnectionState state;
    Error error;
    Goodbye goodbye; // if that is why it failed
    Welcome welcome;
    SendBuffer send_buffer;     // use it only while the link is up
    MessageDelegate on_message; // gets each welcome too, by when the link is up

    Transport *transport;         // NULL in tests that deliver the packets themselves
    const int64_t *fake_clock_ns; // for tests; otherwise NULL
    Hello hello;
    bool was_up, is_handshaking, is_broken;
    int64_t reconnect_ns, give_up_ns;
    const char *rejection; // why the latest attempt was rejected, if it was
    int refusals;          // in a row
} ServerConnection;

int64_t server_connection_now_ns(const ServerConnection *link);

// Takes ownership of the transport. The first service connects. `link` must not move in memory.
void server_connection_open(ServerConnection *link, Transport *transport, const Hello *hello);
// Returns whether the link came up.
bool server_connection_wait_for_welcome(ServerConnection *link);
void server_connection_close(ServerConnection *link);

// Flushes the send buffer, and handles what has arrived.
void server_connection_service(ServerConnection *link);

// Waits until servicing may be worthwhile, and no later than the deadline. Returns false if a
// signal arrived.
bool server_connection_wait(ServerConnection *link, int64_t deadline_ns);

// -1 unless the link is up and the server has been heard lately.
int server_connection_ping_ms(const ServerConnection *link);

// Stops reconnecting, so that nothing waits for the server any more.
void server_connection_give_up(ServerConnection *link);

// Fails the connection after a malformed message.
void server_connection_fail(ServerConnection *link, const Error *cause);
