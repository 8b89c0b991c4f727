#include "client/web/gateway/bridge.h"

#include "client/web/gateway/limits.h"
#include "common/base/text.h"

#define NEEDS_INVITE \
    "this server admits only people with an invite. Open the whole link that you were sent"
#define ASK_FOR_LINK                                                                              \
    ", so you need an invite. Open the whole link that you were sent, or ask the server's owner " \
    "for one (simtrace invite STORE NAME --link)"
#define WRONG_SERVER "this link was not made by this server. Ask for a new one"

static void wipe_partial_message(Bridge *bridge)
{
    if (bridge->partial_message.items)
        sodium_memzero(bridge->partial_message.items, bridge->partial_message.capacity);
    array_free(&bridge->partial_message);
}

void bridge_free(Bridge *bridge)
{
    if (bridge->crypto)
        client_crypto_destroy(bridge->crypto);
    wipe_partial_message(bridge);
    queue_free(&bridge->to_page);
    queue_free(&bridge->early);
    array_free(&bridge->amended);
}

void bridge_disconnect(Bridge *bridge)
{
    bridge->stage = BRIDGE_CLOSED;
}

void bridge_refuse(Bridge *bridge, const char *code, const char *why)
{
    if (bridge->stage == BRIDGE_CLOSED)
        return;
    Goodbye goodbye;
    TEXT_COPY(goodbye.code, code);
    TEXT_COPY(goodbye.message, why);
    Bytes message = {0};
    message_put(&message, &MESSAGE_GOODBYE, &goodbye);
    queue_push(&bridge->to_page, &(Packet){CHANNEL_RELIABLE, bytes_span(&message)});
    array_free(&message);
    bridge->stage = BRIDGE_CLOSED;
}

// From the page

// The invite's address is never used: an untrusted page could name any host in it.
static void on_invite(Bridge *bridge, Span text)
{
    Error error;
    Invite invite;
    if (text.size > 0 && invite_parse(text, "the link", &invite, &error)) {
        bridge->crypto = client_crypto_create(&invite, &error);
        bridge->server = invite.server;
    }
    sodium_memzero(&invite, sizeof invite);
    if (text.size > 0 && !bridge->crypto)
        bridge_refuse(
            bridge, "bad_invite",
            "this link is cut short or mistyped. Copy all of it from your message into the "
            "address bar. If that fails, ask the person who sent it for a new one");
    else if (!bridge->crypto && bridge->policy->requires_invites)
        bridge_refuse(bridge, "invite_required", NEEDS_INVITE);
    else if (!bridge->crypto && bridge->local_access_result != LOCAL_ADMITTED)
        bridge_refuse(
            bridge, "invite_required",
            bridge->local_access_result == LOCAL_REFUSED
                ? "your account may not write this server's store" ASK_FOR_LINK
                : "this server cannot tell that your account may write its store" ASK_FOR_LINK);
    else
        bridge->stage = BRIDGE_AWAITING_HELLO;
}

static void pass_to_daemon(Bridge *bridge, Span message)
{
    Packet packet = {(Channel)message.data[0], {message.data + 1, message.size - 1}};
    if (join_policy_amend(bridge->policy, packet.bytes, &bridge->amended))
        packet.bytes = bytes_span(&bridge->amended);
    if (packet.bytes.size > BATCH_MAX_BYTES - SEAL_BYTES)
        packet.channel = CHANNEL_RELIABLE;
    Packet outgoing = packet;
    if (!bridge->crypto || client_crypto_seal(bridge->crypto, &packet, &outgoing))
        packet_delegate_execute(&bridge->to_daemon, &outgoing);
}

// The daemon refuses a first message that is no hello, and a timeout that is out of range.
static int32_t timeout_of_hello(Span bytes)
{
    Error error;
    Message message;
    Hello hello = {.timeout_s = PEER_TIMEOUT_DEFAULT_S};
    if (message_parse(&message, bytes, &error)) {
        message_read(&message, &MESSAGE_HELLO, &hello, &error);
        message_free(&message);
    }
    return hello.timeout_s;
}

static void on_page_message(Bridge *bridge, Span message)
{
    if (message.size < 2 || message.data[0] >= CHANNEL_COUNT) {
        bridge_refuse(bridge, "bad_message", "a message must follow a channel of 0 or 1");
    } else if (bridge->stage >= BRIDGE_AWAITING_WELCOME) {
        pass_to_daemon(bridge, message);
    } else if (queue_size_bytes(&bridge->early) + message.size > (size_t)EARLY_MAX_BYTES) {
        bridge_refuse(bridge, "too_large", "too much was sent before the welcome");
    } else {
        Span body = {message.data + 1, message.size - 1};
        if (bridge->stage == BRIDGE_AWAITING_HELLO)
            bridge->timeout_s = timeout_of_hello(body);
        queue_push(&bridge->early, &(Packet){CHANNEL_RELIABLE, body});
        bridge->stage = MAX(bridge->stage, BRIDGE_READY);
    }
}

void bridge_on_page_data(Bridge *bridge, Span piece, bool is_text, bool is_last)
{
    size_t max_bytes = is_text ? INVITE_MESSAGE_MAX_BYTES : PAGE_MESSAGE_MAX_BYTES;
    if (is_text != (bridge->stage == BRIDGE_AWAITING_INVITE))
        bridge_refuse(bridge, "out_of_order", "the first message, and no other, must be text");
    else if (bridge->partial_message.count + piece.size > max_bytes)
        bridge_refuse(bridge, "too_large", "a message is larger than the gateway takes");
    if (bridge->stage == BRIDGE_CLOSED)
        return;
    bytes_append(&bridge->partial_message, piece.data, piece.size);
    if (is_last && is_text) {
        on_invite(bridge, bytes_span(&bridge->partial_message));
        wipe_partial_message(bridge);
    } else if (is_last) {
        on_page_message(bridge, bytes_span(&bridge->partial_message));
        bridge->partial_message.count = 0;
    }
}

// From the daemon

static void send_early_messages(Bridge *bridge)
{
    bridge->stage = BRIDGE_AWAITING_WELCOME;
    for (Span message; queue_pop(&bridge->early, &message);)
        pass_to_daemon(bridge, message);
    queue_free(&bridge->early);
}

bool bridge_check_server(Bridge *bridge, const Key *server)
{
    if (bridge->crypto && !key_equal(&bridge->server, server))
        bridge_refuse(bridge, "wrong_server", WRONG_SERVER);
    return bridge->stage != BRIDGE_CLOSED;
}

void bridge_connect(Bridge *bridge)
{
    if (bridge->stage != BRIDGE_READY)
        return;
    bridge->stage = BRIDGE_HANDSHAKING;
    if (bridge->crypto)
        packet_delegate_execute(
            &bridge->to_daemon,
            &(Packet){CHANNEL_RELIABLE, client_crypto_write_init(bridge->crypto)});
    else
        send_early_messages(bridge);
}

static void pass_to_page(Bridge *bridge, Packet packet)
{
    size_t waiting_bytes = queue_size_bytes(&bridge->to_page);
    if (waiting_bytes + packet.bytes.size > QUEUE_MAX_BYTES) {
        queue_free(&bridge->to_page);
        bridge_disconnect(bridge);
    } else if (packet.channel == CHANNEL_RELIABLE || waiting_bytes < (size_t)QUEUE_STALE_BYTES) {
        queue_push(&bridge->to_page, &packet);
    }
}

// Anything but a welcome is the daemon's goodbye.
static void on_first_reply(Bridge *bridge, Packet packet)
{
    Error error;
    Message message;
    Goodbye goodbye = {0};
    if (message_parse(&message, packet.bytes, &error)) {
        if (message_is(&message, &MESSAGE_GOODBYE))
            message_read(&message, &MESSAGE_GOODBYE, &goodbye, &error);
        message_free(&message);
    }
    if (goodbye.code[0]) {
        bridge_refuse(bridge, goodbye.code,
                      text_equal(goodbye.code, "invite_required") ? NEEDS_INVITE : goodbye.message);
        return;
    }
    if (join_policy_amend(bridge->policy, packet.bytes, &bridge->amended))
        packet.bytes = bytes_span(&bridge->amended);
    bridge->stage = BRIDGE_OPEN;
    pass_to_page(bridge, packet);
}

static void on_packet(Bridge *bridge, Packet packet)
{
    DecryptResult result = bridge->crypto
                               ? client_crypto_open(bridge->crypto, packet.bytes, &packet.bytes)
                               : DECRYPT_OK;
    if (result == DECRYPT_FAILED)
        bridge_disconnect(bridge);
    else if (result == DECRYPT_OK && bridge->stage == BRIDGE_AWAITING_WELCOME)
        on_first_reply(bridge, packet);
    else if (result == DECRYPT_OK)
        pass_to_page(bridge, packet);
}

void bridge_on_daemon_packet(Bridge *bridge, const Packet *packet)
{
    if (bridge->stage == BRIDGE_AWAITING_WELCOME || bridge->stage == BRIDGE_OPEN)
        on_packet(bridge, *packet);
    else if (bridge->stage == BRIDGE_HANDSHAKING &&
             !client_crypto_read_response(bridge->crypto, packet->bytes))
        send_early_messages(bridge);
    else if (bridge->stage == BRIDGE_HANDSHAKING && client_crypto_was_rate_limited(bridge->crypto))
        bridge_disconnect(bridge);
    else if (bridge->stage == BRIDGE_HANDSHAKING)
        bridge_refuse(bridge, "wrong_server", WRONG_SERVER);
}
