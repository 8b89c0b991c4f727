// The handshake and the sealed packets, with seeded keys. tests/e2e/test_invites.py checks both
// against another implementation of Noise.
#include "common/base/random.h"
#include "proto/crypto/handshake.h"
#include "tests/unit/support/check.h"

typedef struct Pair {
    Random random;
    KeyPair server, person;
    Handshake handshake;
    HandshakeInit handshake_init;
    HandshakeResponse answer;
    Cipher at_client, at_server;
} Pair;

typedef struct Sealed {
    uint8_t bytes[sizeof(uint64_t) + SEAL_BYTES];
} Sealed;

#define SPAN_OF(thing) ((Span){(thing).bytes, sizeof(thing).bytes})

static Key next_key(Pair *pair)
{
    Key key;
    for (int i = 0; i < KEY_BYTES; i++)
        key.bytes[i] = (uint8_t)random_next(&pair->random);
    return key;
}

static void handshake_init(Pair *pair)
{
    Key fresh = next_key(pair);
    assert_true(handshake_write_init(&pair->handshake, &pair->person.secret, &pair->server.public,
                                     &fresh, &pair->handshake_init));
}

static bool answer(Pair *pair, const KeyPair *server, Span bytes)
{
    Key fresh = next_key(pair), caller;
    if (!handshake_respond(server, &fresh, bytes, &pair->answer, &caller, &pair->at_server))
        return false;
    assert_true(key_equal(&caller, &pair->person.public));
    return true;
}

static void shake_hands(Pair *pair)
{
    handshake_init(pair);
    assert_true(answer(pair, &pair->server, SPAN_OF(pair->handshake_init)));
    assert_true(handshake_finish(&pair->handshake, SPAN_OF(pair->answer), &pair->at_client));
}

static Pair connected(uint64_t seed)
{
    Pair pair = {random_seeded(seed, 0)};
    pair.server = key_pair_of(next_key(&pair));
    pair.person = key_pair_of(next_key(&pair));
    shake_hands(&pair);
    return pair;
}

static Sealed seal(Cipher *cipher, Channel channel, uint64_t value)
{
    Bytes buffer = {0};
    Sealed sealed;
    cipher_seal(cipher, &(Packet){channel, {(const uint8_t *)&value, sizeof value}}, &buffer);
    require(buffer.count == sizeof sealed, "a sealed packet has %zu bytes", buffer.count);
    memcpy(sealed.bytes, buffer.items, sizeof sealed);
    array_free(&buffer);
    return sealed;
}

// Checks that it gives the value if it is fresh, and nothing otherwise.
static DecryptResult unseal(Cipher *cipher, Span sealed, uint64_t value)
{
    Bytes message = {0};
    DecryptResult opening = cipher_open(cipher, sealed, &message);
    assert_int_equal(message.count, opening == DECRYPT_OK ? sizeof value : 0);
    if (opening == DECRYPT_OK)
        assert_memory_equal(message.items, &value, sizeof value);
    array_free(&message);
    return opening;
}

static void flip(uint8_t *bytes, size_t bit)
{
    bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

TEST(a_handshake_init_with_any_bit_changed_or_any_part_missing_is_refused)
{
    Pair pair = connected(1);
    for (size_t bit = 0; bit < 8 * sizeof(HandshakeInit); bit++) {
        HandshakeInit altered = pair.handshake_init;
        flip(altered.bytes, bit);
        assert_false(answer(&pair, &pair.server, SPAN_OF(altered)));
        assert_false(answer(&pair, &pair.server, (Span){pair.handshake_init.bytes, bit / 8}));
    }
    assert_true(answer(&pair, &pair.server, SPAN_OF(pair.handshake_init)));
}

TEST(an_answer_with_any_bit_changed_is_refused_and_spends_the_handshake_init)
{
    Pair pair = connected(2);
    handshake_init(&pair);
    assert_true(answer(&pair, &pair.server, SPAN_OF(pair.handshake_init)));
    for (size_t bit = 0; bit < 8 * sizeof(HandshakeResponse); bit++) {
        Handshake waiting = pair.handshake;
        HandshakeResponse altered = pair.answer;
        flip(altered.bytes, bit);
        assert_false(handshake_finish(&waiting, SPAN_OF(altered), &pair.at_client));
        assert_false(handshake_finish(&waiting, SPAN_OF(pair.answer), &pair.at_client));
    }
    assert_true(handshake_finish(&pair.handshake, SPAN_OF(pair.answer), &pair.at_client));
}

TEST(knowing_the_servers_public_key_is_not_enough_to_answer)
{
    Pair pair = connected(3);
    KeyPair impostor = {next_key(&pair), pair.server.public};
    assert_false(answer(&pair, &impostor, SPAN_OF(pair.handshake_init)));
}

TEST(a_key_of_low_order_is_refused)
{
    Pair pair = connected(4);
    Key fresh = next_key(&pair);
    assert_false(handshake_write_init(&pair.handshake, &pair.person.secret, &(Key){0}, &fresh,
                                      &pair.handshake_init));
}

TEST(a_recorded_connection_cannot_be_played_to_either_side)
{
    Pair pair = connected(5);
    HandshakeResponse old_answer = pair.answer;
    Sealed first = seal(&pair.at_client, CHANNEL_RELIABLE, 7);
    assert_int_equal(unseal(&pair.at_server, SPAN_OF(first), 7), DECRYPT_OK);

    assert_true(answer(&pair, &pair.server, SPAN_OF(pair.handshake_init)));
    assert_int_equal(unseal(&pair.at_server, SPAN_OF(first), 7), DECRYPT_FAILED);
    handshake_init(&pair);
    assert_false(handshake_finish(&pair.handshake, SPAN_OF(old_answer), &pair.at_client));
}

TEST(a_packet_that_is_altered_cut_or_sent_back_is_broken_and_changes_nothing)
{
    Pair pair = connected(6);
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        Sealed sealed = seal(&pair.at_client, channel, 7);
        for (size_t bit = 0; bit < 8 * sizeof sealed; bit++) {
            Sealed altered = sealed;
            flip(altered.bytes, bit);
            assert_int_equal(unseal(&pair.at_server, SPAN_OF(altered), 7), DECRYPT_FAILED);
            assert_int_equal(unseal(&pair.at_server, (Span){sealed.bytes, bit / 8}, 7),
                             DECRYPT_FAILED);
        }
        assert_int_equal(unseal(&pair.at_client, SPAN_OF(sealed), 7), DECRYPT_FAILED);
        assert_int_equal(unseal(&pair.at_server, SPAN_OF(sealed), 7), DECRYPT_OK);
    }
}

TEST(the_same_message_is_never_sealed_the_same_way)
{
    Pair pair = connected(7);
    Sealed sealed[5];
    sealed[0] = seal(&pair.at_client, CHANNEL_RELIABLE, 7);
    sealed[1] = seal(&pair.at_client, CHANNEL_RELIABLE, 7);
    sealed[2] = seal(&pair.at_client, CHANNEL_UNRELIABLE, 7);
    sealed[3] = seal(&pair.at_server, CHANNEL_RELIABLE, 7);
    shake_hands(&pair);
    sealed[4] = seal(&pair.at_client, CHANNEL_RELIABLE, 7);
    for (size_t i = 0; i < COUNT_OF(sealed); i++)
        for (size_t j = 0; j < i; j++)
            assert_memory_not_equal(sealed[i].bytes + 8, sealed[j].bytes + 8, sizeof(uint64_t));
}

TEST(reliable_packets_open_only_in_turn)
{
    Pair pair = connected(8);
    Sealed first = seal(&pair.at_server, CHANNEL_RELIABLE, 0);
    Sealed second = seal(&pair.at_server, CHANNEL_RELIABLE, 1);
    assert_int_equal(unseal(&pair.at_client, SPAN_OF(second), 1), DECRYPT_FAILED);
    assert_int_equal(unseal(&pair.at_client, SPAN_OF(first), 0), DECRYPT_OK);
    assert_int_equal(unseal(&pair.at_client, SPAN_OF(first), 0), DECRYPT_FAILED);
    assert_int_equal(unseal(&pair.at_client, SPAN_OF(second), 1), DECRYPT_OK);
}

TEST(an_unreliable_packet_opens_once_in_any_order_within_the_window)
{
    enum {
        COUNT = 16 * REPLAY_WINDOW
    };
    Pair pair = connected(9);
    Sealed *sealed = memory_new(COUNT, sizeof *sealed);
    bool *opened = memory_new(COUNT, sizeof *opened);
    for (uint64_t i = 0; i < COUNT; i++)
        sealed[i] = seal(&pair.at_client, CHANNEL_UNRELIABLE, i);

    int64_t newest = -1, late = 0, repeated = 0, too_late = 0;
    for (int64_t front = 0; front < COUNT; front++) {
        if (random_chance(&pair.random, 0.0003))
            front = MIN(front + 2 * (int64_t)REPLAY_WINDOW, COUNT - 1);
        int64_t delays[] = {0, (int64_t)random_between(&pair.random, 0, 2 * REPLAY_WINDOW),
                            REPLAY_WINDOW - 1, REPLAY_WINDOW};
        int64_t i = front - delays[random_next(&pair.random) % COUNT_OF(delays)];
        if (i < 0)
            continue;
        bool is_fresh = !opened[i] && newest - i < REPLAY_WINDOW;
        assert_int_equal(unseal(&pair.at_server, SPAN_OF(sealed[i]), (uint64_t)i),
                         is_fresh ? DECRYPT_OK : DECRYPT_STALE);
        late += is_fresh && i < newest;
        repeated += opened[i];
        too_late += !is_fresh && !opened[i];
        opened[i] |= is_fresh;
        newest = MAX(newest, i);
    }
    assert_true(late > 100 && repeated > 100 && too_late > 100);
    free(sealed);
    free(opened);
}

static void note_size(void *largest, const Packet *packet)
{
    if (packet->channel == CHANNEL_UNRELIABLE)
        *(size_t *)largest = MAX(*(size_t *)largest, packet->bytes.size);
}

TEST(a_full_batch_still_fits_a_datagram_once_it_is_sealed)
{
    static const uint8_t ENTRY[BATCH_MAX_BYTES];
    size_t largest = 0;
    SendBuffer send_buffer = {&(MessageType){"actions"}};
    packet_delegate_bind(&send_buffer.send, note_size, &largest);
    for (size_t size = 1; size <= sizeof ENTRY; size++)
        for (size_t i = 0; i <= sizeof ENTRY / size; i++)
            send_buffer_add_entry(&send_buffer, CHANNEL_UNRELIABLE, (Span){ENTRY, size});
    send_buffer_free(&send_buffer);
    assert_in_range(largest + SEAL_BYTES, BATCH_MAX_BYTES - 16, BATCH_MAX_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handshake_init_with_any_bit_changed_or_any_part_missing_is_refused),
        cmocka_unit_test(an_answer_with_any_bit_changed_is_refused_and_spends_the_handshake_init),
        cmocka_unit_test(knowing_the_servers_public_key_is_not_enough_to_answer),
        cmocka_unit_test(a_key_of_low_order_is_refused),
        cmocka_unit_test(a_recorded_connection_cannot_be_played_to_either_side),
        cmocka_unit_test(a_packet_that_is_altered_cut_or_sent_back_is_broken_and_changes_nothing),
        cmocka_unit_test(the_same_message_is_never_sealed_the_same_way),
        cmocka_unit_test(reliable_packets_open_only_in_turn),
        cmocka_unit_test(an_unreliable_packet_opens_once_in_any_order_within_the_window),
        cmocka_unit_test(a_full_batch_still_fits_a_datagram_once_it_is_sealed),
    };
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
