#include "tests/unit/support/fake_link.h"

#include "common/sim/world.h"
#include "tests/unit/support/check.h"

static void delay_packet(FakeLink *link, const Packet *packet, bool to_server)
{
    LinkConditions conditions = link->conditions;
    double delay_ms = conditions.round_trip_ms / 2 +
                      random_between(&link->random, -conditions.jitter_ms, conditions.jitter_ms);
    for (int tries = 0; tries < 8 && random_chance(&link->random, conditions.loss); tries++) {
        if (packet->channel == CHANNEL_UNRELIABLE)
            return;
        delay_ms += conditions.round_trip_ms + 4 * conditions.jitter_ms;
    }
    DelayedPacket delayed = {link->fixture->now_ns + (int64_t)(delay_ms * NS_PER_MS), to_server};
    if (packet->channel == CHANNEL_RELIABLE) {
        delayed.arrives_ns = MAX(delayed.arrives_ns, link->reliable_until_ns[to_server]);
        link->reliable_until_ns[to_server] = delayed.arrives_ns;
    }
    bytes_append(&delayed.bytes, packet->bytes.data, packet->bytes.size);
    array_push(&link->in_flight, delayed);
}

static void send_to_server(void *link, const Packet *packet)
{
    delay_packet(link, packet, true);
}

static void send_to_client(void *link, const Packet *packet)
{
    delay_packet(link, packet, false);
}

static void deliver(FakeLink *link, const DelayedPacket *delayed)
{
    if (delayed->to_server) {
        require(link->peer->connection, "the server hung up: %s", link->peer->goodbye.message);
        dispatch_packet(link->peer->connection, bytes_span(&delayed->bytes));
        return;
    }
    Message message;
    Error error;
    require(message_parse(&message, bytes_span(&delayed->bytes), &error), "%s", error.message);
    client_on_message(link->client, &message);
    message_free(&message);
    require(link->client->link.state == SERVER_CONNECTION_UP, "%s",
            link->client->link.error.message);
}

static void do_nothing(Transport *transport)
{
    (void)transport;
}

static int ping_ms(const Transport *transport)
{
    return (int)CONTAINER_OF(transport, FakeLink, transport)->conditions.round_trip_ms;
}

static const TransportMethods METHODS = {
    .disconnect = do_nothing, .service = do_nothing, .ping_ms = ping_ms, .destroy = do_nothing};

FakeLink *fake_link_create(ServerFixture *fixture, LinkConditions conditions, uint64_t seed)
{
    FakeLink *link = memory_new(1, sizeof *link);
    *link = (FakeLink){conditions, .fixture = fixture,       memory_new(1, sizeof *link->client),
                       {&METHODS}, fixture_connect(fixture), .random = random_seeded(seed, 0)};
    packet_delegate_bind(&link->peer->on_packet, send_to_client, link);
    link->client->link.fake_clock_ns = &link->client_now_ns;
    ServerConnection *server_connection = &link->client->link;
    server_connection->state = SERVER_CONNECTION_UP;
    server_connection->transport = &link->transport;
    server_connection->welcome.sim_version = SIM_VERSION;
    server_connection->send_buffer.batch_type = &MESSAGE_ACTIONS;
    packet_delegate_bind(&server_connection->send_buffer.send, send_to_server, link);
    return link;
}

void fake_link_destroy(FakeLink *link)
{
    link->client->link.state = SERVER_CONNECTION_FAILED;
    simtrace_close(link->client);
    array_for_each (delayed, &link->in_flight)
        array_free(&delayed->bytes);
    array_free(&link->in_flight);
    free(link);
}

void fake_link_tick(FakeLink *link)
{
    send_buffer_flush(&link->client->link.send_buffer);
    fixture_advance(link->fixture, NS_PER_MS);
    link->client_now_ns += (int64_t)(NS_PER_MS * (1 + link->clock_error));
    for (size_t i = 0; i < link->in_flight.count;) {
        DelayedPacket delayed = link->in_flight.items[i];
        if (delayed.arrives_ns > link->fixture->now_ns) {
            i++;
            continue;
        }
        memmove(&link->in_flight.items[i], &link->in_flight.items[i + 1],
                (--link->in_flight.count - i) * sizeof delayed);
        deliver(link, &delayed);
        array_free(&delayed.bytes);
    }
    if (!link->keeps_events)
        link->client->events.count = 0;
}
