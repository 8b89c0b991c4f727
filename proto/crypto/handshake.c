// The steps have the names that the Noise specification gives them. IK is:
//
//     <- s
//     ...
//     -> e, es, s, ss
//     <- e, ee, se
#include "proto/crypto/handshake.h"

#include "common/base/sha256.h"

#define NOISE_NAME "Noise_IK_25519_ChaChaPoly_SHA256"
#define PROLOGUE "SimTrace 1"
#define TAG_BYTES crypto_aead_chacha20poly1305_ietf_ABYTES

// Offsets within the init message.
#define HANDSHAKE_INIT_PEER KEY_BYTES
#define HANDSHAKE_INIT_TAG (HANDSHAKE_INIT_PEER + KEY_BYTES + TAG_BYTES)

_Static_assert(sizeof NOISE_NAME - 1 == KEY_BYTES, "the name serves as the first hash");
_Static_assert(sizeof(HandshakeInit) == HANDSHAKE_INIT_TAG + TAG_BYTES,
               "an init message ends with its tag");
_Static_assert(sizeof(HandshakeResponse) == KEY_BYTES + TAG_BYTES, "an answer ends with its tag");

// In this pattern no key of the handshake encrypts twice.
static const uint8_t FIRST_NONCE[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
static const uint8_t NOTHING[1];

static const Field HANDSHAKE_FIELDS[] = {
    FIELD(HandshakeMessage, version, .required = true),
    FIELD(HandshakeMessage, noise),
    {0},
};

const MessageType MESSAGE_HANDSHAKE_INIT = {"knock", HANDSHAKE_FIELDS};
const MessageType MESSAGE_HANDSHAKE_RESPONSE = {"answer", HANDSHAKE_FIELDS};

static void mix_hash(Handshake *state, const uint8_t *data, size_t size)
{
    Sha256 digest = sha256_start();
    sha256_add(&digest, (Span){state->hash.bytes, KEY_BYTES});
    sha256_add(&digest, (Span){data, size});
    crypto_hash_sha256_final(&digest, state->hash.bytes);
}

// `first` may be `chain`.
static void hkdf(const Key *chain, Span input, Key *first, Key *second)
{
    uint8_t key[KEY_BYTES], block[KEY_BYTES + 1];
    crypto_auth_hmacsha256(key, input.data, input.size, chain->bytes);
    crypto_auth_hmacsha256(first->bytes, &(uint8_t){1}, 1, key);
    memcpy(block, first->bytes, KEY_BYTES);
    block[KEY_BYTES] = 2;
    crypto_auth_hmacsha256(second->bytes, block, sizeof block, key);
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

// Fails for a public key of low order, with which anyone would know the result.
static bool mix_key(Handshake *state, const Key *secret, const uint8_t public[KEY_BYTES])
{
    uint8_t shared[KEY_BYTES];
    if (crypto_scalarmult(shared, secret->bytes, public) != 0)
        return false;
    hkdf(&state->chain, (Span){shared, KEY_BYTES}, &state->chain, &state->key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

static void encrypt_and_hash(Handshake *state, const uint8_t *plain, size_t size, uint8_t *out)
{
    crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, plain, size, state->hash.bytes, KEY_BYTES,
                                              NULL, FIRST_NONCE, state->key.bytes);
    mix_hash(state, out, size + TAG_BYTES);
}

static bool decrypt_and_hash(Handshake *state, const uint8_t *in, size_t size, uint8_t *plain)
{
    if (crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, in, size + TAG_BYTES,
                                                  state->hash.bytes, KEY_BYTES, FIRST_NONCE,
                                                  state->key.bytes) != 0)
        return false;
    mix_hash(state, in, size + TAG_BYTES);
    return true;
}

static bool check_tag(Handshake *state, const uint8_t *tag)
{
    uint8_t empty[1];
    return decrypt_and_hash(state, tag, 0, empty);
}

static void initialize(Handshake *state, const Key *server)
{
    memcpy(state->hash.bytes, NOISE_NAME, KEY_BYTES);
    state->chain = state->hash;
    mix_hash(state, (const uint8_t *)PROLOGUE, strlen(PROLOGUE));
    mix_hash(state, server->bytes, KEY_BYTES);
}

static void write_ephemeral(Handshake *state, const Key *ephemeral, uint8_t *out)
{
    crypto_scalarmult_base(out, ephemeral->bytes);
    mix_hash(state, out, KEY_BYTES);
}

bool handshake_write_init(Handshake *handshake, const Key *own_secret, const Key *server,
                          const Key *ephemeral, HandshakeInit *handshake_init)
{
    *handshake = (Handshake){.own_secret = *own_secret, .ephemeral_secret = *ephemeral};
    initialize(handshake, server);
    write_ephemeral(handshake, ephemeral, handshake_init->bytes);
    if (!mix_key(handshake, ephemeral, server->bytes))
        return false;
    Key own = key_pair_of(*own_secret).public;
    encrypt_and_hash(handshake, own.bytes, KEY_BYTES, handshake_init->bytes + HANDSHAKE_INIT_PEER);
    if (!mix_key(handshake, own_secret, server->bytes))
        return false;
    encrypt_and_hash(handshake, NOTHING, 0, handshake_init->bytes + HANDSHAKE_INIT_TAG);
    return true;
}

static bool read_handshake_init(Handshake *state, const KeyPair *server,
                                const uint8_t *handshake_init, Key *client)
{
    initialize(state, &server->public);
    mix_hash(state, handshake_init, KEY_BYTES);
    return mix_key(state, &server->secret, handshake_init) &&
           decrypt_and_hash(state, handshake_init + HANDSHAKE_INIT_PEER, KEY_BYTES,
                            client->bytes) &&
           mix_key(state, &server->secret, client->bytes) &&
           check_tag(state, handshake_init + HANDSHAKE_INIT_TAG);
}

static bool write_response(Handshake *state, const Key *ephemeral, const uint8_t *handshake_init,
                           const Key *client, HandshakeResponse *response)
{
    write_ephemeral(state, ephemeral, response->bytes);
    if (!mix_key(state, ephemeral, handshake_init) || !mix_key(state, ephemeral, client->bytes))
        return false;
    encrypt_and_hash(state, NOTHING, 0, response->bytes + KEY_BYTES);
    return true;
}

bool handshake_respond(const KeyPair *server, const Key *ephemeral, Span handshake_init,
                       HandshakeResponse *response, Key *client, Cipher *cipher)
{
    Handshake state = {0};
    bool ok = handshake_init.size == sizeof(HandshakeInit) &&
              read_handshake_init(&state, server, handshake_init.data, client) &&
              write_response(&state, ephemeral, handshake_init.data, client, response);
    if (ok) {
        *cipher = (Cipher){0};
        hkdf(&state.chain, (Span){NOTHING, 0}, &cipher->receive_key, &cipher->send_key);
    }
    sodium_memzero(&state, sizeof state);
    return ok;
}

static bool read_response(Handshake *state, const uint8_t *response)
{
    mix_hash(state, response, KEY_BYTES);
    return mix_key(state, &state->ephemeral_secret, response) &&
           mix_key(state, &state->own_secret, response) && check_tag(state, response + KEY_BYTES);
}

bool handshake_finish(Handshake *handshake, Span response, Cipher *cipher)
{
    // A wiped handshake has keys that everyone knows.
    bool ok = response.size == sizeof(HandshakeResponse) &&
              !sodium_is_zero(handshake->chain.bytes, KEY_BYTES) &&
              read_response(handshake, response.data);
    if (ok) {
        *cipher = (Cipher){0};
        hkdf(&handshake->chain, (Span){NOTHING, 0}, &cipher->send_key, &cipher->receive_key);
    }
    sodium_memzero(handshake, sizeof *handshake);
    return ok;
}
