// A client's first connection to a port that is closed, as it is while a daemon starts.
#include "client/lib/server_connection.h"
#include "common/base/clock.h"
#include "tests/unit/support/check.h"

// Refuses every attempt until `opens_ns`. Waiting advances its clock.
typedef struct ClosedPort {
    Transport transport;
    int64_t now_ns, opens_ns;
    bool is_connecting, was_reached;
} ClosedPort;

static bool start_connect(Transport *transport, Error *error)
{
    (void)error;
    ((ClosedPort *)transport)->is_connecting = true;
    return true;
}

static void do_nothing(Transport *transport)
{
    (void)transport;
}

// An open port rejects the handshake, which ends the wait without a server.
static void service(Transport *transport)
{
    ClosedPort *port = (ClosedPort *)transport;
    if (!port->is_connecting)
        return;
    port->is_connecting = false;
    port->was_reached = port->now_ns >= port->opens_ns;
    TransportEventKind kind = port->was_reached ? TRANSPORT_REJECTED : TRANSPORT_REFUSED;
    transport_report(transport, (TransportEvent){kind, .rejection = " was reached"});
}

static bool advance_clock(Transport *transport, int timeout_ms)
{
    assert_true(timeout_ms > 0); // or the client would spin
    ((ClosedPort *)transport)->now_ns += MIN(timeout_ms, 20) * NS_PER_MS;
    return true;
}

static ClosedPort connect_to_port_that_opens_at(int64_t opens_ns)
{
    static const TransportMethods METHODS = {
        .start_connect = start_connect,
        .disconnect = do_nothing,
        .service = service,
        .wait = advance_clock,
        .destroy = do_nothing,
    };
    ClosedPort port = {{&METHODS, .attempt_s = 2, .first_answer_s = 10, .absent_advice = ""},
                       .opens_ns = opens_ns};
    ServerConnection link = {.fake_clock_ns = &port.now_ns};
    server_connection_open(&link, &port.transport, &(Hello){0});
    assert_false(server_connection_wait_for_welcome(&link));
    server_connection_close(&link);
    return port;
}

static void a_client_waits_for_a_daemon_that_is_starting(void **state)
{
    (void)state;
    assert_true(connect_to_port_that_opens_at(800 * NS_PER_MS).was_reached);
}

static void a_port_that_stays_closed_fails_in_about_a_second(void **state)
{
    (void)state;
    ClosedPort port = connect_to_port_that_opens_at(INT64_MAX);
    assert_in_range(port.now_ns, 800 * NS_PER_MS, 1200 * NS_PER_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_waits_for_a_daemon_that_is_starting),
        cmocka_unit_test(a_port_that_stays_closed_fails_in_about_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
