// The transport interface: carries messages to the server and back, on one connection after
// another. ServerConnection decides when to connect and when to give up. An implementation has this
// as its first member.
#pragma once

#include "proto/wire/send_buffer.h"

#define TRANSPORT_ADDRESS_SIZE 256
// A player is shown the silence well before the connection is given up.
#define TRANSPORT_NOTICED_SILENCE_MS 1500
#define TRANSPORT_SILENCE_S 5

typedef enum TransportEventKind {
    TRANSPORT_HANDSHAKING, // something has answered, and has yet to prove that it is the server
    TRANSPORT_OPENED,      // messages may be sent
    TRANSPORT_MESSAGE,
    // These end the connection.
    TRANSPORT_REJECTED, // the handshake failed
    TRANSPORT_REFUSED,  // nothing listens at the address
    TRANSPORT_BROKEN,
} TransportEventKind;

typedef struct TransportEvent {
    TransportEventKind kind;
    Span message;
    const char *rejection; // worded to follow "the server at ADDRESS"
} TransportEvent;

DECLARE_DELEGATE(TransportDelegate, transport_delegate, const TransportEvent)

typedef struct Transport Transport;

typedef struct TransportMethods {
    // Starts a connection without waiting for it. There must be none.
    bool (*start_connect)(Transport *transport, Error *error);
    // Ends the connection, if there is one.
    void (*disconnect)(Transport *transport);
    // Drops the packet unless the connection is open.
    void (*send)(Transport *transport, const Packet *packet);
    // Sends what is queued, and reports what has happened since the last call.
    void (*service)(Transport *transport);
    // Returns once servicing may be worthwhile. It is false if the wait was cut short.
    bool (*wait)(Transport *transport, int timeout_ms);
    // -1 unless the server has been heard lately.
    int (*ping_ms)(const Transport *transport);
    // After `disconnect`.
    void (*destroy)(Transport *transport);
} TransportMethods;

struct Transport {
    const TransportMethods *methods;
    TransportDelegate on_event; // only called during `service`
    int attempt_s;              // how long a connection may take to be answered
    int first_answer_s;         // how long to keep trying for a server that has never answered
    bool can_trust_refusals;    // they cannot be forged, so several mean that the server has gone
    const char *absent_advice;  // sentences for errors, each starting with ". "
    const char *lost_advice;
    char address[TRANSPORT_ADDRESS_SIZE];
};

static inline void transport_report(Transport *transport, TransportEvent event)
{
    transport_delegate_execute(&transport->on_event, &event);
}
