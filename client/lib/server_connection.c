#include "client/lib/server_connection.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#define RETRY_DELAY_NS (100 * NS_PER_MS)
// A port that stays closed for this many attempts has no daemon. A shorter spell may be a glitch,
// or a daemon that is still starting.
#define REFUSALS_MAX 10
#define WAIT_MAX_MS 1000

int64_t server_connection_now_ns(const ServerConnection *link)
{
    return link->fake_clock_ns ? *link->fake_clock_ns : clock_now_ns();
}

static void fail_with(ServerConnection *link, const char *before_address, const char *after_address)
{
    error_set(&link->error, ERROR_FAILED, "%s %s%s", before_address, link->transport->address,
              after_address);
    link->state = SERVER_CONNECTION_FAILED;
}

void server_connection_fail(ServerConnection *link, const Error *cause)
{
    error_set(&link->error, ERROR_FAILED, "cannot understand the server: %s", cause->message);
    link->state = SERVER_CONNECTION_FAILED;
}

static void send_packet(void *object, const Packet *packet)
{
    Transport *transport = object;
    transport->methods->send(transport, packet);
}

static bool handle_message(ServerConnection *link, const Message *message, Error *error)
{
    if (message_is(message, &MESSAGE_GOODBYE)) {
        Goodbye goodbye = {0};
        if (!message_read(message, &MESSAGE_GOODBYE, &goodbye, error))
            return false;
        // The place may be taken by this very client's broken connection.
        if (link->was_up && text_equal(goodbye.code, "full")) {
            link->rejection = " is full. Try again later";
            link->is_broken = true;
            return true;
        }
        link->goodbye = goodbye;
        error_set(&link->error, ERROR_FAILED, "the connection was closed: %s", goodbye.message);
        link->state = SERVER_CONNECTION_FAILED;
        return true;
    }
    if (message_is(message, &MESSAGE_WELCOME)) {
        if (!message_read(message, &MESSAGE_WELCOME, &link->welcome, error))
            return false;
        link->state = SERVER_CONNECTION_UP;
        link->was_up = true;
        link->refusals = 0;
        link->rejection = NULL;
    }
    if (link->state == SERVER_CONNECTION_UP)
        message_delegate_execute(&link->on_message, message);
    return true;
}

static void receive_message(ServerConnection *link, Span bytes)
{
    Error error;
    Message message;
    bool ok = message_parse(&message, bytes, &error);
    if (ok) {
        ok = handle_message(link, &message, &error);
        message_free(&message);
    }
    if (!ok)
        server_connection_fail(link, &error);
}

// A rejection is not authenticated, so it never ends a session that has begun.
static void on_rejected(ServerConnection *link, const char *rejection)
{
    link->rejection = rejection;
    if (link->was_up)
        link->is_broken = true;
    else
        fail_with(link, "the server at", rejection);
}

static void on_event(void *object, const TransportEvent *event)
{
    ServerConnection *link = object;
    link->refusals += event->kind == TRANSPORT_REFUSED;
    if (link->state == SERVER_CONNECTION_FAILED || link->is_broken)
        return;
    switch (event->kind) {
    case TRANSPORT_HANDSHAKING:
        link->reconnect_ns = server_connection_now_ns(link) + HANDSHAKE_TIMEOUT_S * NS_PER_S;
        link->is_handshaking = true;
        break;
    case TRANSPORT_OPENED:
        // After a handshake the welcome is due within the same time.
        if (link->is_handshaking)
            link->rejection = NULL;
        else
            link->reconnect_ns = link->give_up_ns;
        send_buffer_send(&link->send_buffer, &MESSAGE_HELLO, &link->hello);
        break;
    case TRANSPORT_MESSAGE:
        receive_message(link, event->message);
        break;
    case TRANSPORT_REJECTED:
        on_rejected(link, event->rejection);
        break;
    case TRANSPORT_REFUSED:
    case TRANSPORT_BROKEN:
        link->is_broken = true;
        break;
    }
}

static void disconnect(ServerConnection *link)
{
    if (link->transport)
        link->transport->methods->disconnect(link->transport);
    link->is_broken = link->is_handshaking = false;
    send_buffer_free(&link->send_buffer);
}

void server_connection_give_up(ServerConnection *link)
{
    if (!link->transport)
        link->state = SERVER_CONNECTION_FAILED;
    else if (link->rejection)
        fail_with(link, "lost the server. The one that last answered at", link->rejection);
    else if (link->was_up)
        fail_with(link, "lost the server at", link->transport->lost_advice);
    else
        fail_with(link, "no SimTrace server answers at", link->transport->absent_advice);
}

static void connect_if_due(ServerConnection *link, int64_t now_ns)
{
    Transport *transport = link->transport;
    bool is_closed =
        link->refusals >= REFUSALS_MAX && (!link->was_up || transport->can_trust_refusals);
    if (is_closed || now_ns >= link->give_up_ns) {
        server_connection_give_up(link);
    } else if (now_ns >= link->reconnect_ns) {
        disconnect(link);
        link->reconnect_ns = now_ns + transport->attempt_s * NS_PER_S;
        if (!transport->methods->start_connect(transport, &link->error) && !link->was_up)
            link->state = SERVER_CONNECTION_FAILED;
    }
}

static void recover(ServerConnection *link)
{
    int64_t now_ns = server_connection_now_ns(link);
    disconnect(link);
    link->reconnect_ns = now_ns + RETRY_DELAY_NS;
    if (link->state == SERVER_CONNECTION_UP) {
        link->state = SERVER_CONNECTION_CONNECTING;
        link->give_up_ns =
            now_ns + (link->welcome.grace_s + (int64_t)TRANSPORT_SILENCE_S) * NS_PER_S;
    }
}

void server_connection_service(ServerConnection *link)
{
    if (link->state == SERVER_CONNECTION_CONNECTING)
        connect_if_due(link, server_connection_now_ns(link));
    if (!link->transport || link->state == SERVER_CONNECTION_FAILED)
        return;
    send_buffer_flush(&link->send_buffer);
    link->transport->methods->service(link->transport);
    if (link->is_broken)
        recover(link);
}

int server_connection_ping_ms(const ServerConnection *link)
{
    bool is_up = link->state == SERVER_CONNECTION_UP && link->transport;
    return is_up ? link->transport->methods->ping_ms(link->transport) : -1;
}

bool server_connection_wait(ServerConnection *link, int64_t deadline_ns)
{
    int64_t remaining_ms = (deadline_ns - server_connection_now_ns(link) - 1) / NS_PER_MS + 1;
    return link->transport && link->transport->methods->wait(
                                  link->transport, (int)MAX(MIN(remaining_ms, WAIT_MAX_MS), 0));
}

void server_connection_open(ServerConnection *link, Transport *transport, const Hello *hello)
{
    link->transport = transport;
    link->hello = *hello;
    link->hello.sparse_actors = true;
    link->give_up_ns = server_connection_now_ns(link) + transport->first_answer_s * NS_PER_S;
    link->send_buffer.batch_type = &MESSAGE_ACTIONS;
    packet_delegate_bind(&link->send_buffer.send, send_packet, transport);
    transport_delegate_bind(&transport->on_event, on_event, link);
}

bool server_connection_wait_for_welcome(ServerConnection *link)
{
    for (server_connection_service(link); link->state == SERVER_CONNECTION_CONNECTING;
         server_connection_service(link))
        server_connection_wait(link, link->give_up_ns);
    return link->state == SERVER_CONNECTION_UP;
}

void server_connection_close(ServerConnection *link)
{
    disconnect(link);
    if (link->transport)
        link->transport->methods->destroy(link->transport);
}
