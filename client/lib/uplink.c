#include "client/lib/uplink.h"

#include <poll.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#define FIRST_ANSWER_NS (3 * NS_PER_S)
// With an invite the way is longer, and there are more packets to lose on it.
#define FIRST_SEALED_ANSWER_NS (10 * NS_PER_S)
#define SERVER_SILENCE_S 5
// Three of ENet's pings. A player is shown the silence well before the link is given up.
#define NOTICED_SILENCE_NS (1500 * NS_PER_MS)
// A new socket for each attempt also gets past a router that has forgotten the old one.
#define ATTEMPT_NS (2 * NS_PER_S)
#define RETRY_DELAY_NS (100 * NS_PER_MS)
// A closed port means that the daemon has gone, and its seats with it, unless it is a brief glitch.
#define REFUSALS_MAX 10
// ENet resends lost packets only when it is serviced.
#define SERVICE_INTERVAL_MS 20

static void fail_with(Uplink *link, const char *before_address, const char *after_address)
{
    char address[ADDRESS_TEXT_SIZE];
    address_format(link->address, address);
    error_set(&link->error, ERROR_FAILED, "%s %s%s", before_address, address, after_address);
    link->state = UPLINK_FAILED;
}

void uplink_fail(Uplink *link, const Error *cause)
{
    error_set(&link->error, ERROR_FAILED, "cannot understand the server: %s", cause->message);
    link->state = UPLINK_FAILED;
}

static void send_packet(void *object, const Packet *packet)
{
    const Uplink *link = object;
    Packet leaving = *packet;
    if (link->host && (!link->shield || shield_seal(link->shield, packet, &leaving)))
        transport_send(link->host->peers, &leaving, NULL);
}

static bool handle_message(Uplink *link, const Message *message, Error *error)
{
    if (message_is(message, &MESSAGE_GOODBYE)) {
        Goodbye goodbye = {0};
        if (!message_read(message, &MESSAGE_GOODBYE, &goodbye, error))
            return false;
        // The place may be taken by this very client's broken connection.
        if (link->was_up && text_equal(goodbye.code, "full")) {
            link->rebuff = " is full. Try again later";
            link->peer_lost = true;
            return true;
        }
        error_set(&link->error, ERROR_FAILED, "the connection was closed: %s", goodbye.message);
        link->state = UPLINK_FAILED;
        return true;
    }
    if (message_is(message, &MESSAGE_WELCOME)) {
        if (!message_read(message, &MESSAGE_WELCOME, &link->welcome, error))
            return false;
        link->state = UPLINK_UP;
        link->was_up = true;
        link->refusals = 0;
        link->rebuff = NULL;
    }
    if (link->state == UPLINK_UP)
        message_delegate_execute(&link->on_message, message);
    return true;
}

static void receive_message(Uplink *link, Span bytes)
{
    Error error;
    Message message;
    bool ok = message_parse(&message, bytes, &error);
    if (ok) {
        ok = handle_message(link, &message, &error);
        message_free(&message);
    }
    if (!ok)
        uplink_fail(link, &error);
}

// Anyone could have sent a refusal, so one never ends a session that has begun.
static void receive_answer(Uplink *link, Span packet)
{
    link->rebuff = shield_take_answer(link->shield, packet);
    if (!link->rebuff)
        outbox_send(&link->outbox, &MESSAGE_HELLO, &link->hello);
    else if (link->was_up)
        link->peer_lost = true;
    else
        fail_with(link, "the server at", link->rebuff);
}

static void receive_packet(Uplink *link, Span packet)
{
    if (link->shield && !shield_is_up(link->shield)) {
        receive_answer(link, packet);
        return;
    }
    Opening opening = link->shield ? shield_open(link->shield, packet, &packet) : OPENING_FRESH;
    if (opening == OPENING_FRESH)
        receive_message(link, packet);
    else if (opening == OPENING_BROKEN)
        link->peer_lost = true;
}

static void greet(Uplink *link, ENetPeer *peer)
{
    transport_configure_peer(peer, SERVER_SILENCE_S);
    if (link->shield) {
        transport_send(peer, &(Packet){CHANNEL_RELIABLE, shield_knock(link->shield)}, NULL);
        link->redial_ns = clock_now_ns() + HANDSHAKE_TIMEOUT_S * NS_PER_S;
    } else {
        outbox_send(&link->outbox, &MESSAGE_HELLO, &link->hello);
        link->redial_ns = link->give_up_ns;
    }
}

static void on_event(void *context, const ENetEvent *event)
{
    Uplink *link = context;
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        greet(link, event->peer);
    else if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        link->peer_lost = true;
    else if (link->state != UPLINK_FAILED && !link->peer_lost)
        receive_packet(link, (Span){event->packet->data, event->packet->dataLength});
}

static void hang_up(Uplink *link)
{
    if (link->host) {
        enet_peer_disconnect_now(link->host->peers, 0);
        enet_host_destroy(link->host);
    }
    link->host = NULL;
    link->peer_lost = false;
    if (link->shield)
        shield_lower(link->shield);
    outbox_free(&link->outbox);
}

void uplink_give_up(Uplink *link)
{
    if (link->rebuff)
        fail_with(link, "lost the server. The one that last answered at", link->rebuff);
    else if (link->was_up)
        fail_with(link, "lost the server at",
                  link->shield ? ". Episodes that were not reported as saved are incomplete. Check "
                                 "your network, or ask the server's owner, and connect again"
                               : ". Episodes that were not reported as saved are incomplete");
    else
        fail_with(link, "no SimTrace server answers at",
                  link->shield ? ". Check the address, and ask the server's owner whether it is "
                                 "running and its firewall lets that UDP port through"
                               : ". Start one with: simtraced STORE");
}

static void dial_if_due(Uplink *link, int64_t now_ns)
{
    // Word of a closed port can be forged too.
    bool is_closed =
        link->was_up ? link->refusals >= REFUSALS_MAX && !link->shield : link->refusals > 0;
    if (is_closed || now_ns >= link->give_up_ns) {
        uplink_give_up(link);
    } else if (now_ns >= link->redial_ns) {
        hang_up(link);
        // Behind a loopback address with an invite there may be a tunnel.
        bool is_local = address_is_loopback(link->address) && !link->shield;
        link->host = transport_dial(link->address, is_local, &link->error);
        link->redial_ns = now_ns + ATTEMPT_NS;
        if (!link->host && !link->was_up)
            link->state = UPLINK_FAILED;
    }
}

static void recover(Uplink *link)
{
    int64_t now_ns = clock_now_ns();
    hang_up(link);
    link->redial_ns = now_ns + RETRY_DELAY_NS;
    if (link->state == UPLINK_UP) {
        link->state = UPLINK_DIALLING;
        link->give_up_ns = now_ns + (link->welcome.grace_s + (int64_t)SERVER_SILENCE_S) * NS_PER_S;
    }
}

void uplink_service(Uplink *link)
{
    int64_t now_ns = clock_now_ns();
    if (link->state == UPLINK_DIALLING)
        dial_if_due(link, now_ns);
    if (!link->host || link->state == UPLINK_FAILED)
        return;
    outbox_flush(&link->outbox);
    uint32_t received_before = link->host->totalReceivedPackets;
    bool refused = !transport_service(link->host, on_event, link);
    if (link->host->totalReceivedPackets != received_before)
        link->heard_ns = now_ns;
    link->is_silent = now_ns - link->heard_ns > NOTICED_SILENCE_NS;
    link->refusals += refused;
    if (refused || link->peer_lost)
        recover(link);
    else if (link->state != UPLINK_UP)
        enet_host_flush(link->host);
}

int uplink_ping_ms(const Uplink *link)
{
    bool is_heard = link->state == UPLINK_UP && link->host && !link->is_silent;
    return is_heard ? (int)link->host->peers->roundTripTime : -1;
}

bool uplink_wait(Uplink *link, int64_t deadline_ns)
{
    int64_t remaining_ms = (deadline_ns - clock_now_ns() - 1) / NS_PER_MS + 1;
    struct pollfd socket = {.fd = link->host ? link->host->socket : -1, .events = POLLIN};
    return poll(&socket, 1, (int)MAX(MIN(remaining_ms, SERVICE_INTERVAL_MS), 0)) >= 0;
}

bool uplink_open(Uplink *link, ENetAddress address, const Hello *hello, const Invite *invite)
{
    link->address = address;
    link->hello = *hello;
    link->shield = invite ? shield_create(invite, &link->error) : NULL;
    if (invite && !link->shield)
        return false;
    link->give_up_ns = clock_now_ns() + (invite ? FIRST_SEALED_ANSWER_NS : FIRST_ANSWER_NS);
    link->outbox.batch_type = &MESSAGE_ACTIONS;
    packet_delegate_bind(&link->outbox.send, send_packet, link);
    for (uplink_service(link); link->state == UPLINK_DIALLING; uplink_service(link))
        uplink_wait(link, link->refusals ? 0 : link->give_up_ns);
    return link->state == UPLINK_UP;
}

void uplink_close(Uplink *link)
{
    hang_up(link);
    if (link->shield)
        shield_destroy(link->shield);
}
