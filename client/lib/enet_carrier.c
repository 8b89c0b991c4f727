#include "client/lib/enet_carrier.h"

#include <poll.h>

#include "client/lib/shield.h"
#include "common/base/clock.h"

#define FIRST_ANSWER_S 3
// With an invite the way is longer, and there are more packets to lose on it.
#define FIRST_SEALED_ANSWER_S 10
// A new socket for each attempt also gets past a router that has forgotten the old one.
#define ATTEMPT_S 2
// ENet resends lost packets only when it is serviced.
#define SERVICE_INTERVAL_MS 20

typedef struct EnetCarrier {
    Carrier carrier;
    ENetAddress address;
    Shield *shield; // NULL without an invite
    ENetHost *host; // NULL between attempts
    bool is_greeting, has_ended;
    int64_t heard_ns; // when a datagram last arrived
    bool is_silent;
} EnetCarrier;

static bool dial(Carrier *carrier, Error *error)
{
    EnetCarrier *self = (EnetCarrier *)carrier;
    // Behind a loopback address with an invite there may be a tunnel.
    bool is_local = address_is_loopback(self->address) && !self->shield;
    self->host = transport_dial(self->address, is_local, error);
    return self->host != NULL;
}

static void hang_up(Carrier *carrier)
{
    EnetCarrier *self = (EnetCarrier *)carrier;
    if (self->host) {
        enet_peer_disconnect_now(self->host->peers, 0);
        enet_host_destroy(self->host);
    }
    self->host = NULL;
    self->has_ended = false;
    if (self->shield)
        shield_lower(self->shield);
}

static void send_packet(Carrier *carrier, const Packet *packet)
{
    const EnetCarrier *self = (EnetCarrier *)carrier;
    Packet leaving = *packet;
    if (self->host && (!self->shield || shield_seal(self->shield, packet, &leaving)))
        transport_send(self->host->peers, &leaving, NULL);
}

static void report_end(EnetCarrier *self, CarrierNews news)
{
    self->has_ended = true;
    carrier_report(&self->carrier, news);
}

static void receive_answer(EnetCarrier *self, Span packet)
{
    const char *rebuff = shield_take_answer(self->shield, packet);
    self->is_greeting = true;
    if (rebuff)
        report_end(self, (CarrierNews){CARRIER_REBUFFED, .rebuff = rebuff});
    else
        carrier_report(&self->carrier, (CarrierNews){CARRIER_OPENED});
}

static void receive_packet(EnetCarrier *self, Span packet)
{
    if (self->shield && !shield_is_up(self->shield)) {
        receive_answer(self, packet);
        return;
    }
    Opening opening = self->shield ? shield_open(self->shield, packet, &packet) : OPENING_FRESH;
    if (opening == OPENING_FRESH)
        carrier_report(&self->carrier, (CarrierNews){CARRIER_MESSAGE, packet});
    else if (opening == OPENING_BROKEN)
        report_end(self, (CarrierNews){CARRIER_BROKEN});
}

static void greet(EnetCarrier *self, ENetPeer *peer)
{
    transport_configure_peer(peer, CARRIER_SILENCE_S);
    self->is_greeting = true;
    if (self->shield)
        transport_send(peer, &(Packet){CHANNEL_RELIABLE, shield_knock(self->shield)}, NULL);
    carrier_report(&self->carrier,
                   (CarrierNews){self->shield ? CARRIER_HANDSHAKING : CARRIER_OPENED});
}

static void on_event(void *context, const ENetEvent *event)
{
    EnetCarrier *self = context;
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        greet(self, event->peer);
    else if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        report_end(self, (CarrierNews){CARRIER_BROKEN});
    else if (!self->has_ended)
        receive_packet(self, (Span){event->packet->data, event->packet->dataLength});
}

static void service(Carrier *carrier)
{
    EnetCarrier *self = (EnetCarrier *)carrier;
    if (!self->host)
        return;
    int64_t now_ns = clock_now_ns();
    uint32_t received_before = self->host->totalReceivedPackets;
    self->is_greeting = false;
    if (!transport_service(self->host, on_event, self))
        report_end(self, (CarrierNews){CARRIER_REFUSED});
    else if (self->is_greeting)
        enet_host_flush(self->host);
    if (self->host->totalReceivedPackets != received_before)
        self->heard_ns = now_ns;
    self->is_silent = now_ns - self->heard_ns > CARRIER_NOTICED_SILENCE_MS * NS_PER_MS;
}

static bool wait_for_datagram(Carrier *carrier, int timeout_ms)
{
    const EnetCarrier *self = (EnetCarrier *)carrier;
    struct pollfd socket = {.fd = self->host ? self->host->socket : -1, .events = POLLIN};
    return poll(&socket, 1, MIN(timeout_ms, SERVICE_INTERVAL_MS)) >= 0;
}

static int ping_ms(const Carrier *carrier)
{
    const EnetCarrier *self = (const EnetCarrier *)carrier;
    return self->host && !self->is_silent ? (int)self->host->peers->roundTripTime : -1;
}

static void destroy(Carrier *carrier)
{
    EnetCarrier *self = (EnetCarrier *)carrier;
    if (self->shield)
        shield_destroy(self->shield);
    free(self);
}

static const CarrierMethods METHODS = {dial,    hang_up, send_packet, service, wait_for_datagram,
                                       ping_ms, destroy};

static const Carrier PLAIN = {
    &METHODS,
    .attempt_s = ATTEMPT_S,
    .first_answer_s = FIRST_ANSWER_S,
    .can_trust_refusals = true,
    .absent_advice = ". Start one with: simtraced STORE",
    .lost_advice = ". Episodes that were not reported as saved are incomplete",
};

static const Carrier SEALED = {
    &METHODS,
    .attempt_s = ATTEMPT_S,
    .first_answer_s = FIRST_SEALED_ANSWER_S,
    .absent_advice = ". Check the address, and ask the server's owner whether it is running and "
                     "its firewall lets that UDP port through",
    .lost_advice = ". Episodes that were not reported as saved are incomplete. Check your "
                   "network, or ask the server's owner, and connect again",
};

Carrier *enet_carrier_create(ENetAddress address, const Invite *invite, Error *error)
{
    Shield *shield = invite ? shield_create(invite, error) : NULL;
    if (invite && !shield)
        return NULL;
    EnetCarrier *self = memory_new(1, sizeof *self);
    *self = (EnetCarrier){invite ? SEALED : PLAIN, address, shield};
    address_format(address, self->carrier.address);
    return &self->carrier;
}
