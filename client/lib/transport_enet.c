#include "client/lib/transport_enet.h"

#include <poll.h>

#include "client/lib/client_crypto.h"
#include "common/base/clock.h"

#define FIRST_ANSWER_S 3
// With an invite the server is usually remote, and the handshake adds packets that can be lost.
#define FIRST_ENCRYPTED_ANSWER_S 10
// A new socket for each attempt also gets past a router that has forgotten the old one.
#define ATTEMPT_S 2
// ENet resends lost packets only when it is serviced.
#define SERVICE_INTERVAL_MS 20

typedef struct EnetTransport {
    Transport transport;
    ENetAddress address;
    ClientCrypto *crypto; // NULL without an invite
    ENetHost *host;       // NULL between attempts
    bool needs_flush, has_ended;
    int64_t received_ns; // when a datagram last arrived
    bool is_silent;
} EnetTransport;

static bool start_connect(Transport *transport, Error *error)
{
    EnetTransport *self = (EnetTransport *)transport;
    // Behind a loopback address with an invite there may be a tunnel.
    bool is_local = address_is_loopback(self->address) && !self->crypto;
    self->host = enet_transport_connect(self->address, is_local, error);
    return self->host != NULL;
}

static void disconnect(Transport *transport)
{
    EnetTransport *self = (EnetTransport *)transport;
    if (self->host) {
        enet_peer_disconnect_now(self->host->peers, 0);
        enet_host_destroy(self->host);
    }
    self->host = NULL;
    self->has_ended = false;
    if (self->crypto)
        client_crypto_reset(self->crypto);
}

static void send_packet(Transport *transport, const Packet *packet)
{
    const EnetTransport *self = (EnetTransport *)transport;
    Packet outgoing = *packet;
    if (self->host && (!self->crypto || client_crypto_seal(self->crypto, packet, &outgoing)))
        enet_transport_send(self->host->peers, &outgoing, NULL);
}

static void report_end(EnetTransport *self, TransportEvent event)
{
    self->has_ended = true;
    transport_report(&self->transport, event);
}

static void receive_handshake_response(EnetTransport *self, Span packet)
{
    const char *rejection = client_crypto_read_response(self->crypto, packet);
    self->needs_flush = true;
    if (rejection)
        report_end(self, (TransportEvent){TRANSPORT_REJECTED, .rejection = rejection});
    else
        transport_report(&self->transport, (TransportEvent){TRANSPORT_OPENED});
}

static void receive_packet(EnetTransport *self, Span packet)
{
    if (self->crypto && !client_crypto_is_established(self->crypto)) {
        receive_handshake_response(self, packet);
        return;
    }
    DecryptResult result =
        self->crypto ? client_crypto_open(self->crypto, packet, &packet) : DECRYPT_OK;
    if (result == DECRYPT_OK)
        transport_report(&self->transport, (TransportEvent){TRANSPORT_MESSAGE, packet});
    else if (result == DECRYPT_FAILED)
        report_end(self, (TransportEvent){TRANSPORT_BROKEN});
}

static void on_connected(EnetTransport *self, ENetPeer *peer)
{
    enet_transport_configure_peer(peer, TRANSPORT_SILENCE_S);
    self->needs_flush = true;
    if (self->crypto)
        enet_transport_send(
            peer, &(Packet){CHANNEL_RELIABLE, client_crypto_write_init(self->crypto)}, NULL);
    transport_report(&self->transport,
                     (TransportEvent){self->crypto ? TRANSPORT_HANDSHAKING : TRANSPORT_OPENED});
}

static void on_event(void *context, const ENetEvent *event)
{
    EnetTransport *self = context;
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        on_connected(self, event->peer);
    else if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        report_end(self, (TransportEvent){TRANSPORT_BROKEN});
    else if (!self->has_ended)
        receive_packet(self, (Span){event->packet->data, event->packet->dataLength});
}

static void service(Transport *transport)
{
    EnetTransport *self = (EnetTransport *)transport;
    if (!self->host)
        return;
    int64_t now_ns = clock_now_ns();
    uint32_t received_before = self->host->totalReceivedPackets;
    self->needs_flush = false;
    if (!enet_transport_service(self->host, on_event, self))
        report_end(self, (TransportEvent){TRANSPORT_REFUSED});
    else if (self->needs_flush)
        enet_host_flush(self->host);
    if (self->host->totalReceivedPackets != received_before)
        self->received_ns = now_ns;
    self->is_silent = now_ns - self->received_ns > TRANSPORT_NOTICED_SILENCE_MS * NS_PER_MS;
}

static bool wait_for_datagram(Transport *transport, int timeout_ms)
{
    const EnetTransport *self = (EnetTransport *)transport;
    struct pollfd socket = {.fd = self->host ? self->host->socket : -1, .events = POLLIN};
    return poll(&socket, 1, MIN(timeout_ms, SERVICE_INTERVAL_MS)) >= 0;
}

static int ping_ms(const Transport *transport)
{
    const EnetTransport *self = (const EnetTransport *)transport;
    return self->host && !self->is_silent ? (int)self->host->peers->roundTripTime : -1;
}

static void destroy(Transport *transport)
{
    EnetTransport *self = (EnetTransport *)transport;
    if (self->crypto)
        client_crypto_destroy(self->crypto);
    free(self);
}

static const TransportMethods METHODS = {start_connect,     disconnect, send_packet, service,
                                         wait_for_datagram, ping_ms,    destroy};

static const Transport PLAIN = {
    &METHODS,
    .attempt_s = ATTEMPT_S,
    .first_answer_s = FIRST_ANSWER_S,
    .can_trust_refusals = true,
    .absent_advice = ". Start one with: simtraced STORE",
    .lost_advice = ". Episodes that were not reported as saved are incomplete",
};

static const Transport ENCRYPTED = {
    &METHODS,
    .attempt_s = ATTEMPT_S,
    .first_answer_s = FIRST_ENCRYPTED_ANSWER_S,
    .absent_advice = ". Check the address, and ask the server's owner whether it is running and "
                     "its firewall lets that UDP port through",
    .lost_advice = ". Episodes that were not reported as saved are incomplete. Check your "
                   "network, or ask the server's owner, and connect again",
};

Transport *transport_enet_create(ENetAddress address, const Invite *invite, Error *error)
{
    ClientCrypto *crypto = invite ? client_crypto_create(invite, error) : NULL;
    if (invite && !crypto)
        return NULL;
    EnetTransport *self = memory_new(1, sizeof *self);
    *self = (EnetTransport){invite ? ENCRYPTED : PLAIN, address, crypto};
    address_format(address, self->transport.address);
    return &self->transport;
}
