#include "tests/unit/support/fake_transport.h"

#include "tests/unit/support/check.h"

#define TIMEOUT_S 10

// One direction of a connection.
typedef struct Lane {
    Array(DelayedPacket) in_flight; // in the order of their arrival
    int64_t reliable_until_ns;
    int64_t cut_noticed_ns; // by its receiver
} Lane;

struct Line {
    FakeTransport *transport;
    FixtureClient *peer; // NULL until the server has been reached
    bool is_open, is_cut;
    Lane up, down;
};

static int64_t within_ns(FakeTransport *transport, double low_ms, double high_ms)
{
    return transport->fixture->now_ns +
           (int64_t)(random_between(&transport->random, low_ms, high_ms) * NS_PER_MS);
}

static void add_delayed(Lane *lane, int64_t arrives_ns, Span bytes)
{
    DelayedPacket delayed = {arrives_ns};
    bytes_append(&delayed.bytes, bytes.data, bytes.size);
    array_push(&lane->in_flight, delayed);
    DelayedPacket *place = &lane->in_flight.items[lane->in_flight.count - 1];
    for (; place > lane->in_flight.items && place[-1].arrives_ns > arrives_ns; place--)
        *place = place[-1];
    *place = delayed;
}

static void launch(Line *line, Lane *lane, const Packet *packet)
{
    FakeTransport *transport = line->transport;
    LinkConditions conditions = transport->conditions;
    double least_ms = conditions.round_trip_ms / 2, most_ms = least_ms + conditions.jitter_ms;
    if (line->is_cut)
        return;
    if (packet->channel == CHANNEL_RELIABLE) {
        int64_t arrives_ns = within_ns(transport, least_ms, most_ms);
        while (random_chance(&transport->random, conditions.loss))
            arrives_ns += (int64_t)(2 * most_ms * NS_PER_MS);
        lane->reliable_until_ns = MAX(lane->reliable_until_ns, arrives_ns);
        add_delayed(lane, lane->reliable_until_ns, packet->bytes);
    } else if (!random_chance(&transport->random, conditions.loss)) {
        add_delayed(lane, within_ns(transport, least_ms, most_ms), packet->bytes);
        if (random_chance(&transport->random, transport->doubling))
            add_delayed(lane, within_ns(transport, least_ms, 10 * most_ms), packet->bytes);
    }
}

// The caller frees the bytes.
static bool land(const Line *line, Lane *lane, Bytes *bytes)
{
    int64_t now_ns = line->transport->fixture->now_ns;
    if (line->is_cut || lane->in_flight.count == 0 ||
        lane->in_flight.items[0].arrives_ns > now_ns || now_ns < line->transport->paused_until_ns)
        return false;
    *bytes = lane->in_flight.items[0].bytes;
    memmove(lane->in_flight.items, lane->in_flight.items + 1,
            --lane->in_flight.count * sizeof(DelayedPacket));
    return true;
}

void fake_transport_cut(FakeTransport *transport)
{
    Line *line = transport->line;
    if (!line || line->is_cut)
        return;
    line->is_cut = true;
    bool is_abrupt = random_chance(&transport->random, 0.5);
    line->up.cut_noticed_ns = within_ns(transport, 0, is_abrupt ? 200 : TIMEOUT_S * 1000);
    line->down.cut_noticed_ns =
        within_ns(transport, 0, is_abrupt ? 200 : TRANSPORT_SILENCE_S * 1000);
}

// The server's end

static void send_down(void *object, const Packet *packet)
{
    Line *line = object;
    launch(line, &line->down, packet);
}

// An empty packet opens the connection, in each direction.
static void reach_server(Line *line, Span packet)
{
    if (!line->peer) {
        line->peer = fixture_dial(line->transport->fixture);
        packet_delegate_bind(&line->peer->on_packet, send_down, line);
        send_down(line, &(Packet){CHANNEL_RELIABLE});
    } else if (line->peer->connection) {
        dispatch_packet(line->peer->connection, packet);
    } else {
        fake_transport_cut(line->transport);
    }
}

void fake_transport_deliver(FakeTransport *transport)
{
    array_for_each (each, &transport->lines) {
        Line *line = *each;
        for (Bytes bytes; land(line, &line->up, &bytes); array_free(&bytes))
            reach_server(line, bytes_span(&bytes));
        if (line->is_cut && transport->fixture->now_ns >= line->up.cut_noticed_ns && line->peer &&
            line->peer->connection) {
            server_disconnect(line->peer->connection);
            line->peer->connection = NULL;
        }
    }
}

// The client's end

static bool dial(Transport *base, Error *error)
{
    (void)error;
    FakeTransport *transport = (FakeTransport *)base;
    if (transport->fixture->now_ns < transport->down_until_ns)
        return true;
    Line *line = transport->line = memory_new(1, sizeof *line);
    line->transport = transport;
    array_push(&transport->lines, line);
    launch(line, &line->up, &(Packet){CHANNEL_RELIABLE});
    return true;
}

static void disconnect(Transport *base)
{
    FakeTransport *transport = (FakeTransport *)base;
    fake_transport_cut(transport);
    transport->line = NULL;
}

static void send_up(Transport *base, const Packet *packet)
{
    Line *line = ((FakeTransport *)base)->line;
    if (line && line->is_open)
        launch(line, &line->up, packet);
}

static void service(Transport *base)
{
    FakeTransport *transport = (FakeTransport *)base;
    Line *line = transport->line;
    for (Bytes bytes; line && land(line, &line->down, &bytes); array_free(&bytes)) {
        TransportEventKind kind = line->is_open ? TRANSPORT_MESSAGE : TRANSPORT_OPENED;
        line->is_open = true;
        transport_report(base, (TransportEvent){kind, bytes_span(&bytes)});
    }
    if (line && line->is_cut && transport->fixture->now_ns >= line->down.cut_noticed_ns)
        transport_report(base, (TransportEvent){TRANSPORT_BROKEN});
}

static bool never_wait(Transport *base, int timeout_ms)
{
    (void)base, (void)timeout_ms;
    return false;
}

static int ping_ms(const Transport *base)
{
    return (int)((const FakeTransport *)base)->conditions.round_trip_ms;
}

static void free_lane(Lane *lane)
{
    array_for_each (delayed, &lane->in_flight)
        array_free(&delayed->bytes);
    array_free(&lane->in_flight);
}

static void destroy(Transport *base)
{
    FakeTransport *transport = (FakeTransport *)base;
    array_for_each (line, &transport->lines) {
        free_lane(&(*line)->up);
        free_lane(&(*line)->down);
        free(*line);
    }
    array_free(&transport->lines);
    free(transport);
}

SimtraceClient *fake_transport_connect(ServerFixture *fixture, uint64_t seed,
                                       FakeTransport **transport)
{
    static const TransportMethods METHODS = {
        .start_connect = dial,
        .disconnect = disconnect,
        .send = send_up,
        .service = service,
        .wait = never_wait,
        .ping_ms = ping_ms,
        .destroy = destroy,
    };
    *transport = memory_new(1, sizeof **transport);
    **transport = (FakeTransport){
        {&METHODS, .attempt_s = 2, .first_answer_s = 60, .absent_advice = "", .lost_advice = ""},
        .fixture = fixture,
        .random = random_seeded(seed, 0)};
    SimtraceClient *client = client_create();
    client->link.fake_clock_ns = &fixture->now_ns;
    server_connection_open(&client->link, &(*transport)->transport,
                           &(Hello){PROTOCOL_VERSION, "fake", TIMEOUT_S});
    return client;
}

void fake_transport_close(SimtraceClient *client)
{
    ((FakeTransport *)client->link.transport)->line = NULL;
    client->link.state = SERVER_CONNECTION_FAILED;
    simtrace_close(client);
}
