// Someone between a client and a server, who holds no key. The first part is XORed into the
// client's knock, the second into the answer, and each later one into a sealed packet, which its
// first byte chooses. Every part is also given, as it is, to both sides as their first packet.
#include "client/lib/client_crypto.h"
#include "server/net/network.h"
#include "tests/fuzz/support/fuzz.h"

#define PACKETS 8

static const Key SERVER_SECRET = {{1, 1}}, CLIENT_SECRET = {{2, 2}}, FRESH[] = {{{3, 3}}, {{4, 4}}};
static InviteStore users;

// Returns whether that changed anything.
static bool alter(Bytes *bytes, Span genuine, Span mask)
{
    bytes->count = 0;
    bytes_append(bytes, genuine.data, genuine.size);
    for (size_t i = 0; i < mask.size; i++) {
        if (i < genuine.size)
            bytes->items[i] ^= mask.data[i];
        else
            array_push(bytes, mask.data[i]);
    }
    return bytes->count != genuine.size || memcmp(bytes->items, genuine.data, genuine.size) != 0;
}

static void give_as_first_packet(Span packet)
{
    // Its peer is connected to nothing, so what peer_auth sends is dropped.
    static Network network;
    static ClientCrypto *crypto;
    if (!crypto) {
        Error error;
        ENetAddress address;
        fuzz_require(address_parse("127.0.0.1:0", &address, &error) &&
                     network_bind(&network, address, &users, true, &error));
        crypto = client_crypto_create(&(Invite){users.server.public, CLIENT_SECRET}, &error);
    }
    peer_auth_connect(network.auth, network.listener.host->peers);
    peer_auth_receive(network.auth, network.listener.host->peers, packet);
    fuzz_require(!network.listener.host->peers->data);
    enet_peer_reset(network.listener.host->peers);
    fuzz_require(client_crypto_read_response(crypto, packet) &&
                 !client_crypto_is_established(crypto));
}

static bool shake_hands(Span *input, Cipher *client, Cipher *server, Bytes *passed)
{
    Handshake handshake;
    HandshakeInit handshake_init;
    HandshakeResponse answer;
    Key caller;
    Span mask = {0};
    fuzz_require(handshake_write_init(&handshake, &CLIENT_SECRET, &users.server.public, &FRESH[0],
                                      &handshake_init));
    fuzz_next_part(input, &mask);
    bool altered = alter(passed, (Span){handshake_init.bytes, sizeof handshake_init}, mask);
    fuzz_require(handshake_respond(&users.server, &FRESH[1], bytes_span(passed), &answer, &caller,
                                   server) != altered);
    if (altered)
        return false;
    fuzz_next_part(input, &mask);
    altered = alter(passed, (Span){answer.bytes, sizeof answer}, mask);
    fuzz_require(handshake_finish(&handshake, bytes_span(passed), client) != altered);
    return !altered;
}

// A packet opens only if it is unaltered, only once, and if it is reliable only in its turn.
static bool pass_packets(Span input, Cipher *client, Cipher *server, Bytes *passed)
{
    Bytes sealed[PACKETS] = {0}, opened = {0};
    bool was_opened[PACKETS] = {0}, all_opened = true;
    for (uint8_t i = 0; i < PACKETS; i++)
        cipher_seal(client, &(Packet){i % CHANNEL_COUNT, {&i, 1}}, &sealed[i]);
    for (Span part; fuzz_next_part(&input, &part) && part.size > 0;) {
        int i = part.data[0] % PACKETS;
        bool altered = alter(passed, bytes_span(&sealed[i]), (Span){part.data + 1, part.size - 1});
        bool in_turn = i % CHANNEL_COUNT || i == 0 || was_opened[i - CHANNEL_COUNT];
        bool opens = cipher_open(server, bytes_span(passed), &opened) == DECRYPT_OK;
        fuzz_require(opens == (!altered && !was_opened[i] && in_turn));
        fuzz_require(!opens || (opened.count == 1 && opened.items[0] == i));
        was_opened[i] |= opens;
        all_opened &= opens;
    }
    for (int i = 0; i < PACKETS; i++)
        array_free(&sealed[i]);
    array_free(&opened);
    return all_opened;
}

bool fuzz_one(Span input)
{
    if (!users.is_loaded) {
        fuzz_require(sodium_init() >= 0);
        users = (InviteStore){true, key_pair_of(SERVER_SECRET)};
    }
    Cipher client, server;
    Bytes passed = {0};
    Span rest = input;
    bool ok = shake_hands(&rest, &client, &server, &passed) &&
              pass_packets(rest, &client, &server, &passed);
    array_free(&passed);
    for (Span part; fuzz_next_part(&input, &part);)
        give_as_first_packet(part);
    return ok;
}
