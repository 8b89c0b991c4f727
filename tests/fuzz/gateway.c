// What a browser sends to the gateway, and what a daemon answers. A part of one byte says what the
// following parts are. $invite stands for a true invite.
#include "client/web/gateway/bridge.h"
#include "client/web/gateway/limits.h"
#include "client/web/gateway/origin_check.h"
#include "common/base/text.h"
#include "tests/fuzz/support/fuzz.h"

typedef struct Session {
    Bridge bridge;
    KeyPair server;
    Cipher cipher; // the daemon's
    Bytes answer, scratch;
} Session;

static void answer_handshake_init(Session *session, Span packet)
{
    Error error;
    Message message;
    HandshakeMessage handshake_init = {0};
    HandshakeResponse answer;
    fuzz_require(message_parse(&message, packet, &error) &&
                 message_read(&message, &MESSAGE_HANDSHAKE_INIT, &handshake_init, &error));
    if (handshake_respond(&session->server, &(Key){{2, 2}}, handshake_init.noise, &answer,
                          &(Key){0}, &session->cipher))
        message_put(&session->answer, &MESSAGE_HANDSHAKE_RESPONSE,
                    &(HandshakeMessage){HANDSHAKE_VERSION, {answer.bytes, sizeof answer}});
    message_free(&message);
}

static void to_daemon(void *object, const Packet *packet)
{
    Session *session = object;
    fuzz_require(packet->channel == CHANNEL_RELIABLE || packet->bytes.size <= BATCH_MAX_BYTES);
    if (session->bridge.stage == BRIDGE_HANDSHAKING)
        answer_handshake_init(session, packet->bytes);
    else if (session->bridge.crypto)
        fuzz_require(cipher_open(&session->cipher, packet->bytes, &session->scratch) == DECRYPT_OK);
}

static void from_daemon(Session *session, Packet packet)
{
    Bridge *bridge = &session->bridge;
    bridge_connect(bridge);
    if (bridge->stage == BRIDGE_HANDSHAKING)
        bridge_on_daemon_packet(bridge, &(Packet){CHANNEL_RELIABLE, bytes_span(&session->answer)});
    if (bridge->crypto)
        packet = cipher_seal(&session->cipher, &packet, &session->scratch);
    bridge_on_daemon_packet(bridge, &packet);
}

static void give_invite(Session *session, Span part)
{
    InviteText invite = invite_format(&(Invite){session->server.public, {{3, 3}}});
    Bytes text = fuzz_replace(part, "$invite", fuzz_span(invite.text));
    bridge_on_page_data(&session->bridge, bytes_span(&text), true, true);
    array_free(&text);
}

// The part is the Host header, a space and the Origin header.
static void check_headers(Span part)
{
    WebUrl url;
    RequestHeaders headers = {.wants_socket = true};
    TEXT_FORMAT(headers.host, "%.*s", (int)part.size, (const char *)part.data);
    char *space = strchr(headers.host, ' ');
    if (space) {
        *space = '\0';
        TEXT_COPY(headers.origin, space + 1);
    }
    fuzz_require(web_url_parse("https://lab.test/play", &url, &(Error){0}));
    fuzz_require(origin_check(&url, &headers) ||
                 strcasecmp(headers.origin, "https://lab.test") == 0);
}

static void give(Session *session, uint8_t kind, Span part)
{
    if (kind == 't') {
        give_invite(session, part);
    } else if (kind == 'h') {
        check_headers(part);
    } else if (kind == 'D' || kind == 'U') {
        from_daemon(session, (Packet){kind == 'D' ? CHANNEL_RELIABLE : CHANNEL_UNRELIABLE, part});
    } else {
        // Any other kind is the channel, and 'p' is a piece of a longer message.
        if (kind != 'p')
            bridge_on_page_data(&session->bridge, (Span){&kind, 1}, false, false);
        bridge_on_page_data(&session->bridge, part, false, kind != 'p');
    }
}

bool fuzz_one(Span input)
{
    static const JoinPolicy POLICY[] = {{.setup = {"arena", .tag = "t", .capture = {64, 48, 2}}},
                                        {.no_capture = true, .setup.params = "{\"a\":1}"}};
    fuzz_require(sodium_init() >= 0);
    Session session = {{&POLICY[input.size % 2], .local_access_result = LOCAL_ADMITTED},
                       key_pair_of((Key){{1, 1}})};
    Bridge *bridge = &session.bridge;
    packet_delegate_bind(&bridge->to_daemon, to_daemon, &session);
    uint8_t kind = 't';
    for (Span part, message; fuzz_next_part(&input, &part);) {
        if (part.size == 1)
            kind = part.data[0];
        else
            give(&session, kind, part);
        fuzz_require(bridge->partial_message.count <= PAGE_MESSAGE_MAX_BYTES);
        while (queue_pop(&bridge->to_page, &message))
            fuzz_require(message.size > 0 && message.data[0] < CHANNEL_COUNT);
    }
    bool ok = bridge->stage == BRIDGE_OPEN;
    bridge_free(bridge);
    array_free(&session.answer);
    array_free(&session.scratch);
    return ok;
}
