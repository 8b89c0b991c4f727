// A way of getting messages to the server and back, on one connection after another. The uplink
// decides when to dial and when to give up. An implementation has this as its first member.
#pragma once

#include "proto/outbox.h"

#define CARRIER_ADDRESS_SIZE 256
// A player is shown the silence well before the connection is given up.
#define CARRIER_NOTICED_SILENCE_MS 1500
#define CARRIER_SILENCE_S 5

typedef enum CarrierNewsKind {
    CARRIER_HANDSHAKING, // something has answered, and has yet to prove that it is the server
    CARRIER_OPENED,      // messages may be sent
    CARRIER_MESSAGE,
    // These end the connection.
    CARRIER_REBUFFED, // the handshake failed
    CARRIER_REFUSED,  // nothing listens at the address
    CARRIER_BROKEN,
} CarrierNewsKind;

typedef struct CarrierNews {
    CarrierNewsKind kind;
    Span message;
    const char *rebuff; // worded to follow "the server at ADDRESS"
} CarrierNews;

DECLARE_DELEGATE(CarrierDelegate, carrier_delegate, const CarrierNews)

typedef struct Carrier Carrier;

typedef struct CarrierMethods {
    // Starts a connection without waiting for it. There must be none.
    bool (*dial)(Carrier *carrier, Error *error);
    // Ends the connection, if there is one.
    void (*hang_up)(Carrier *carrier);
    // Drops the packet unless the connection is open.
    void (*send)(Carrier *carrier, const Packet *packet);
    // Sends what is queued, and reports what has happened since the last call.
    void (*service)(Carrier *carrier);
    // Returns once servicing may be worthwhile. It is false if the wait was cut short.
    bool (*wait)(Carrier *carrier, int timeout_ms);
    // -1 unless the server has been heard lately.
    int (*ping_ms)(const Carrier *carrier);
    // After hanging up.
    void (*destroy)(Carrier *carrier);
} CarrierMethods;

struct Carrier {
    const CarrierMethods *methods;
    CarrierDelegate on_news;   // only called during `service`
    int attempt_s;             // how long a connection may take to be answered
    int first_answer_s;        // how long to keep trying for a server that has never answered
    bool can_trust_refusals;   // they cannot be forged, so several mean that the server has gone
    const char *absent_advice; // sentences for errors, each starting with ". "
    const char *lost_advice;
    char address[CARRIER_ADDRESS_SIZE];
};

static inline void carrier_report(Carrier *carrier, CarrierNews news)
{
    carrier_delegate_execute(&carrier->on_news, &news);
}
