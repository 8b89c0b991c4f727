#include "client/web/player/transport_websocket.h"

#include "client/web/player/page.h"
#include "common/base/clock.h"
#include "proto/messages/study_messages.h"

// TCP, TLS and the upgrade take several round trips, and browsers hold back after a failure.
#define ATTEMPT_S 10
#define FIRST_ANSWER_S 20
// A page cannot see WebSocket pings, so probes time the link and show that it is alive.
#define PROBE_INTERVAL_NS (250 * NS_PER_MS)
#define PROBE_NUMBER (-1) // the game's own are positive
#define PING_SMOOTHING 8

typedef struct WebSocketTransport {
    Transport transport;
    Bytes probe; // which the server sends back as it is
    Bytes message;

    struct Connection {
        bool is_started, is_open, is_welcomed, is_probing, has_ping;
        int64_t probed_ns, received_ns;
        double ping_ms;
    } now;
} WebSocketTransport;

static bool start_connect(Transport *transport, Error *error)
{
    (void)error;
    ((WebSocketTransport *)transport)->now.is_started = true;
    page_socket_open();
    return true;
}

static void disconnect(Transport *transport)
{
    ((WebSocketTransport *)transport)->now = (struct Connection){0};
    page_socket_close();
}

static void send_packet(Transport *transport, const Packet *packet)
{
    if (((WebSocketTransport *)transport)->now.is_open)
        page_socket_send((int)packet->channel, packet->bytes.data, packet->bytes.size);
}

static bool is_probe(const WebSocketTransport *self)
{
    return self->message.count == self->probe.count &&
           memcmp(self->message.items, self->probe.items, self->probe.count) == 0;
}

static void time_probe(struct Connection *now)
{
    double trip_ms = greater((double)(now->received_ns - now->probed_ns) / NS_PER_MS, 0);
    now->ping_ms += (trip_ms - now->ping_ms) / (now->has_ping ? PING_SMOOTHING : 1);
    now->has_ping = true;
    now->is_probing = false;
}

static void receive_all(WebSocketTransport *self)
{
    for (int size; (size = page_socket_next_size()) >= 0;) {
        self->message.count = 0;
        array_reserve(&self->message, (size_t)size);
        self->message.count = (size_t)size;
        double age_ms = page_socket_take(self->message.items);
        self->now.received_ns = clock_now_ns() - (int64_t)(age_ms * NS_PER_MS);
        self->now.is_welcomed = true;
        if (is_probe(self))
            time_probe(&self->now);
        else
            transport_report(&self->transport,
                             (TransportEvent){TRANSPORT_MESSAGE, bytes_span(&self->message)});
    }
}

// Counted from a probe, because a hidden page may go a minute without sending one.
static int64_t silence_ns(const struct Connection *now)
{
    return now->is_probing ? clock_now_ns() - MAX(now->probed_ns, now->received_ns) : 0;
}

static void probe_if_due(WebSocketTransport *self)
{
    struct Connection *now = &self->now;
    if (!now->is_welcomed || now->is_probing || clock_now_ns() - now->probed_ns < PROBE_INTERVAL_NS)
        return;
    now->is_probing = true;
    now->probed_ns = clock_now_ns();
    send_packet(&self->transport, &(Packet){CHANNEL_RELIABLE, bytes_span(&self->probe)});
}

static void service(Transport *transport)
{
    WebSocketTransport *self = (WebSocketTransport *)transport;
    if (!self->now.is_started)
        return;
    PageSocketState state = page_socket_state();
    if (state == PAGE_SOCKET_OPEN && !self->now.is_open) {
        self->now.is_open = true;
        transport_report(transport, (TransportEvent){TRANSPORT_OPENED});
    }
    receive_all(self);
    if (state == PAGE_SOCKET_CLOSED || silence_ns(&self->now) > TRANSPORT_SILENCE_S * NS_PER_S)
        transport_report(transport, (TransportEvent){TRANSPORT_BROKEN});
    else
        probe_if_due(self);
}

// Nothing arrives until the player returns to the page.
static bool cannot_wait(Transport *transport, int timeout_ms)
{
    (void)transport;
    (void)timeout_ms;
    return false;
}

static int ping_ms(const Transport *transport)
{
    const struct Connection *now = &((const WebSocketTransport *)transport)->now;
    bool is_silent = silence_ns(now) > TRANSPORT_NOTICED_SILENCE_MS * NS_PER_MS;
    return now->is_welcomed && !is_silent ? (int)(now->ping_ms + 0.5) : -1;
}

static void destroy(Transport *transport)
{
    WebSocketTransport *self = (WebSocketTransport *)transport;
    array_free(&self->probe);
    array_free(&self->message);
    free(self);
}

static const TransportMethods METHODS = {start_connect, disconnect, send_packet, service,
                                         cannot_wait,   ping_ms,    destroy};

Transport *transport_websocket_create(void)
{
    WebSocketTransport *self = memory_new(1, sizeof *self);
    self->transport = (Transport){
        &METHODS,
        .attempt_s = ATTEMPT_S,
        .first_answer_s = FIRST_ANSWER_S,
        .absent_advice = ". Check your connection, and try again. Some workplace networks "
                         "block WebSockets, so another network may help",
        .lost_advice = ". Check your connection, and try again",
    };
    page_host(self->transport.address, sizeof self->transport.address);
    message_put(&self->probe, &MESSAGE_PROBE, &(Probe){PROBE_NUMBER});
    return &self->transport;
}
