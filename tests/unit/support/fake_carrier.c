#include "tests/unit/support/fake_carrier.h"

#include "tests/unit/support/check.h"

#define TIMEOUT_S 10

// One direction of a connection.
typedef struct Lane {
    Array(Flight) flights; // in the order of their arrival
    int64_t reliable_until_ns;
    int64_t cut_noticed_ns; // by its receiver
} Lane;

struct Line {
    FakeCarrier *carrier;
    RigClient *peer; // NULL until the server has been reached
    bool is_open, is_cut;
    Lane up, down;
};

static int64_t within_ns(FakeCarrier *carrier, double low_ms, double high_ms)
{
    return carrier->rig->now_ns +
           (int64_t)(random_between(&carrier->random, low_ms, high_ms) * NS_PER_MS);
}

static void add_flight(Lane *lane, int64_t arrives_ns, Span bytes)
{
    Flight flight = {arrives_ns};
    bytes_append(&flight.bytes, bytes.data, bytes.size);
    array_push(&lane->flights, flight);
    Flight *place = &lane->flights.items[lane->flights.count - 1];
    for (; place > lane->flights.items && place[-1].arrives_ns > arrives_ns; place--)
        *place = place[-1];
    *place = flight;
}

static void launch(Line *line, Lane *lane, const Packet *packet)
{
    FakeCarrier *carrier = line->carrier;
    Weather weather = carrier->weather;
    double least_ms = weather.round_trip_ms / 2, most_ms = least_ms + weather.jitter_ms;
    if (line->is_cut)
        return;
    if (packet->channel == CHANNEL_RELIABLE) {
        int64_t arrives_ns = within_ns(carrier, least_ms, most_ms);
        while (random_chance(&carrier->random, weather.loss))
            arrives_ns += (int64_t)(2 * most_ms * NS_PER_MS);
        lane->reliable_until_ns = MAX(lane->reliable_until_ns, arrives_ns);
        add_flight(lane, lane->reliable_until_ns, packet->bytes);
    } else if (!random_chance(&carrier->random, weather.loss)) {
        add_flight(lane, within_ns(carrier, least_ms, most_ms), packet->bytes);
        if (random_chance(&carrier->random, carrier->doubling))
            add_flight(lane, within_ns(carrier, least_ms, 10 * most_ms), packet->bytes);
    }
}

// The caller frees the bytes.
static bool land(const Line *line, Lane *lane, Bytes *bytes)
{
    int64_t now_ns = line->carrier->rig->now_ns;
    if (line->is_cut || lane->flights.count == 0 || lane->flights.items[0].arrives_ns > now_ns ||
        now_ns < line->carrier->paused_until_ns)
        return false;
    *bytes = lane->flights.items[0].bytes;
    memmove(lane->flights.items, lane->flights.items + 1, --lane->flights.count * sizeof(Flight));
    return true;
}

void fake_carrier_cut(FakeCarrier *carrier)
{
    Line *line = carrier->line;
    if (!line || line->is_cut)
        return;
    line->is_cut = true;
    bool is_abrupt = random_chance(&carrier->random, 0.5);
    line->up.cut_noticed_ns = within_ns(carrier, 0, is_abrupt ? 200 : TIMEOUT_S * 1000);
    line->down.cut_noticed_ns = within_ns(carrier, 0, is_abrupt ? 200 : CARRIER_SILENCE_S * 1000);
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
        line->peer = rig_dial(line->carrier->rig);
        packet_delegate_bind(&line->peer->on_packet, send_down, line);
        send_down(line, &(Packet){CHANNEL_RELIABLE});
    } else if (line->peer->connection) {
        connection_receive(line->peer->connection, packet);
    } else {
        fake_carrier_cut(line->carrier);
    }
}

void fake_carrier_deliver(FakeCarrier *carrier)
{
    array_for_each (each, &carrier->lines) {
        Line *line = *each;
        for (Bytes bytes; land(line, &line->up, &bytes); array_free(&bytes))
            reach_server(line, bytes_span(&bytes));
        if (line->is_cut && carrier->rig->now_ns >= line->up.cut_noticed_ns && line->peer &&
            line->peer->connection) {
            connection_lost(line->peer->connection);
            line->peer->connection = NULL;
        }
    }
}

// The client's end

static bool dial(Carrier *base, Error *error)
{
    (void)error;
    FakeCarrier *carrier = (FakeCarrier *)base;
    if (carrier->rig->now_ns < carrier->down_until_ns)
        return true;
    Line *line = carrier->line = memory_new(1, sizeof *line);
    line->carrier = carrier;
    array_push(&carrier->lines, line);
    launch(line, &line->up, &(Packet){CHANNEL_RELIABLE});
    return true;
}

static void hang_up(Carrier *base)
{
    FakeCarrier *carrier = (FakeCarrier *)base;
    fake_carrier_cut(carrier);
    carrier->line = NULL;
}

static void send_up(Carrier *base, const Packet *packet)
{
    Line *line = ((FakeCarrier *)base)->line;
    if (line && line->is_open)
        launch(line, &line->up, packet);
}

static void service(Carrier *base)
{
    FakeCarrier *carrier = (FakeCarrier *)base;
    Line *line = carrier->line;
    for (Bytes bytes; line && land(line, &line->down, &bytes); array_free(&bytes)) {
        CarrierNewsKind kind = line->is_open ? CARRIER_MESSAGE : CARRIER_OPENED;
        line->is_open = true;
        carrier_report(base, (CarrierNews){kind, bytes_span(&bytes)});
    }
    if (line && line->is_cut && carrier->rig->now_ns >= line->down.cut_noticed_ns)
        carrier_report(base, (CarrierNews){CARRIER_BROKEN});
}

static bool never_wait(Carrier *base, int timeout_ms)
{
    (void)base, (void)timeout_ms;
    return false;
}

static int ping_ms(const Carrier *base)
{
    return (int)((const FakeCarrier *)base)->weather.round_trip_ms;
}

static void free_lane(Lane *lane)
{
    array_for_each (flight, &lane->flights)
        array_free(&flight->bytes);
    array_free(&lane->flights);
}

static void destroy(Carrier *base)
{
    FakeCarrier *carrier = (FakeCarrier *)base;
    array_for_each (line, &carrier->lines) {
        free_lane(&(*line)->up);
        free_lane(&(*line)->down);
        free(*line);
    }
    array_free(&carrier->lines);
    free(carrier);
}

SimtraceClient *fake_carrier_connect(Rig *rig, uint64_t seed, FakeCarrier **carrier)
{
    static const CarrierMethods METHODS = {
        .dial = dial,
        .hang_up = hang_up,
        .send = send_up,
        .service = service,
        .wait = never_wait,
        .ping_ms = ping_ms,
        .destroy = destroy,
    };
    *carrier = memory_new(1, sizeof **carrier);
    **carrier = (FakeCarrier){
        {&METHODS, .attempt_s = 2, .first_answer_s = 60, .absent_advice = "", .lost_advice = ""},
        .rig = rig,
        .random = random_seeded(seed, 0)};
    SimtraceClient *client = client_create();
    client->link.fake_clock_ns = &rig->now_ns;
    uplink_open(&client->link, &(*carrier)->carrier, &(Hello){PROTOCOL_VERSION, "fake", TIMEOUT_S});
    return client;
}

void fake_carrier_close(SimtraceClient *client)
{
    ((FakeCarrier *)client->link.carrier)->line = NULL;
    client->link.state = UPLINK_FAILED;
    simtrace_close(client);
}
