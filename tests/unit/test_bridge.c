// The gateway's handling of messages, without its sockets.
#include "client/web/gateway/bridge.h"
#include "client/web/gateway/limits.h"
#include "common/base/random.h"
#include "proto/control/player_url.h"
#include "tests/unit/support/check.h"

static void keep_packet(void *queue, const Packet *packet)
{
    queue_push(queue, packet);
}

static Bytes page_message(const MessageType *type, const void *body)
{
    Bytes message = {0};
    array_push(&message, CHANNEL_RELIABLE);
    message_put(&message, type, body);
    return message;
}

TEST(a_slow_page_loses_stale_steps_and_then_its_connection)
{
    static const uint8_t BYTES[ASSET_CHUNK_BYTES];
    Bridge bridge = {&(JoinPolicy){0}, .stage = BRIDGE_OPEN};
    for (int i = 0; i < 1000; i++)
        bridge_on_daemon_packet(&bridge, &(Packet){CHANNEL_UNRELIABLE, {BYTES, 1000}});
    assert_in_range(queue_size_bytes(&bridge.to_page), QUEUE_STALE_BYTES, QUEUE_STALE_BYTES + 1024);

    size_t taken_bytes = 0;
    for (; bridge.stage == BRIDGE_OPEN; taken_bytes += sizeof BYTES) {
        assert_true(taken_bytes <= QUEUE_MAX_BYTES);
        bridge_on_daemon_packet(&bridge, &(Packet){CHANNEL_RELIABLE, {BYTES, sizeof BYTES}});
    }
    assert_true(taken_bytes > (size_t)SERVER_MESSAGE_MAX_BYTES);
    assert_int_equal(queue_size_bytes(&bridge.to_page), 0);
    bridge_free(&bridge);
}

TEST(a_queue_gives_its_messages_back_in_order_however_it_is_used)
{
    static uint8_t bytes[3000];
    Queue queue = {0};
    Random random = random_seeded(1, 0);
    size_t pushed = 0, popped = 0;
    while (popped < 20000) {
        Span message;
        if (random_chance(&random, 0.5)) {
            memset(bytes, (uint8_t)pushed, sizeof bytes);
            queue_push(&queue, &(Packet){pushed % 2, {bytes, 1 + pushed * 7 % sizeof bytes}});
            pushed++;
        } else if (queue_pop(&queue, &message)) {
            assert_int_equal(message.size, 2 + popped * 7 % sizeof bytes);
            assert_int_equal(message.data[0], popped % 2);
            assert_int_equal(message.data[message.size - 1], (uint8_t)popped++);
        } else {
            assert_int_equal(pushed, popped);
        }
    }
    queue_free(&queue);
}

// Whatever the order of events, and even if the daemon would welcome anyone.
TEST(a_public_bridge_sends_nothing_but_a_handshake_init_until_the_handshake_is_done)
{
    InviteText invite = invite_format(&(Invite){key_pair_of(key_random()).public, key_random()});
    Bytes hello = page_message(&MESSAGE_HELLO, &(Hello){PROTOCOL_VERSION});
    Bytes welcome = page_message(&MESSAGE_WELCOME, &(Welcome){PROTOCOL_VERSION});
    Random random = random_seeded(1, 0);
    int handshakes = 0;
    for (int run = 0; run < 2000; run++) {
        Queue sent = {0};
        Bridge bridge = {&(JoinPolicy){.requires_invites = true}};
        packet_delegate_bind(&bridge.to_daemon, keep_packet, &sent);
        for (int i = 0; i < 8; i++) {
            size_t length = random_chance(&random, 0.5) ? strlen(invite.text) : 0;
            if (random_chance(&random, i == 0 ? 0.9 : 0.05))
                bridge_on_page_data(&bridge, (Span){(uint8_t *)invite.text, length}, true, true);
            else if (random_chance(&random, 0.5))
                bridge_on_page_data(&bridge, bytes_span(&hello), false,
                                    random_chance(&random, 0.8));
            else if (random_chance(&random, 0.5))
                bridge_connect(&bridge);
            else
                bridge_on_daemon_packet(&bridge,
                                        &(Packet){0, {welcome.items + 1, welcome.count - 1}});
            assert_true(bridge.stage != BRIDGE_AWAITING_WELCOME && bridge.stage != BRIDGE_OPEN);
        }
        for (Span message; queue_pop(&sent, &message); handshakes++)
            assert_non_null(memmem(message.data, message.size, "knock", 5));
        queue_free(&sent);
        bridge_free(&bridge);
    }
    assert_true(handshakes > 100);
    array_free(&hello);
    array_free(&welcome);
}

TEST(a_url_is_written_as_a_browser_writes_it_or_is_refused)
{
    static const char *const GOOD[][3] = {
        {"https://lab.example.org", "https://lab.example.org/", "https://lab.example.org"},
        {"HTTPS://Lab.Example.org:443/A/b", "https://lab.example.org/A/b/",
         "https://lab.example.org"},
        {"https://192.0.2.1:8443/", "https://192.0.2.1:8443/", "https://192.0.2.1:8443"},
        {"http://localhost:80", "http://localhost/", "http://localhost"},
    };
    static const char *const BAD[] = {
        "",
        "lab.example.org",
        "https://",
        "https://a:",
        "https://a:0",
        "https://a:65536",
        "https://a:1x",
        "https://user@a/",
        "https://a/?b",
        "https://a/\r\nb",
        "https://0.0.0.0/",
        "http://127.0.0.1.example/",
    };
    WebUrl url;
    Error error;
    for (size_t i = 0; i < COUNT_OF(GOOD); i++) {
        require(web_url_parse(GOOD[i][0], &url, &error), "%s", error.message);
        assert_string_equal(url.text, GOOD[i][1]);
        assert_string_equal(url.origin, GOOD[i][2]);
    }
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        require(!web_url_parse(BAD[i], &url, &error), "took %s", BAD[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_page_loses_stale_steps_and_then_its_connection),
        cmocka_unit_test(a_queue_gives_its_messages_back_in_order_however_it_is_used),
        cmocka_unit_test(
            a_public_bridge_sends_nothing_but_a_handshake_init_until_the_handshake_is_done),
        cmocka_unit_test(a_url_is_written_as_a_browser_writes_it_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
