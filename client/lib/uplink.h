// A client's connection to its server: dialling, the greeting, and dialling again when it breaks.
#pragma once

#include "client/lib/carrier.h"
#include "proto/messages.h"

typedef enum UplinkState {
    UPLINK_DIALLING,
    UPLINK_UP,
    UPLINK_FAILED, // for good; `error` says why
} UplinkState;

DECLARE_DELEGATE(MessageDelegate, message_delegate, const Message)

typedef struct Uplink {
    UplinkState state;
    Error error;
    Goodbye goodbye; // if that is why it failed
    Welcome welcome;
    Outbox outbox;              // use it only while the link is up
    MessageDelegate on_message; // gets each welcome too, by when the link is up

    Carrier *carrier;             // NULL in tests that deliver the packets themselves
    const int64_t *fake_clock_ns; // for tests; otherwise NULL
    Hello hello;
    bool was_up, is_handshaking, is_broken;
    int64_t redial_ns, give_up_ns;
    const char *rebuff; // why the latest attempt was turned away, if it was
    int refusals;       // in a row
} Uplink;

int64_t uplink_now_ns(const Uplink *link);

// Takes over the carrier. The first service dials. The link must not move in memory.
void uplink_open(Uplink *link, Carrier *carrier, const Hello *hello);
// Returns whether the link came up.
bool uplink_wait_for_welcome(Uplink *link);
void uplink_close(Uplink *link);

// Sends what is in the outbox, and handles what has arrived.
void uplink_service(Uplink *link);

// Waits until servicing may be worthwhile, and no later than the deadline. Returns false if a
// signal arrived.
bool uplink_wait(Uplink *link, int64_t deadline_ns);

// -1 unless the link is up and the server has been heard lately.
int uplink_ping_ms(const Uplink *link);

// Stops dialling, so that nothing waits for the server any more.
void uplink_give_up(Uplink *link);

// Gives up on a server that has sent nonsense.
void uplink_fail(Uplink *link, const Error *cause);
