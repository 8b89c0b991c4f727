#include "client/lib/client_crypto.h"

#include <assert.h>

#include "common/base/text.h"
#include "proto/messages/messages.h"

#define WRONG_SERVER                                                                             \
    " is not the one that made this invite. Check the address, or ask the server's owner for a " \
    "new invite"
#define OTHER_VERSION " is another version of SimTrace. Upgrade whichever of the two is older"
#define TOO_FAST " has too many new connections at once. Try again in a moment"
#define NO_INVITES                                                                    \
    " takes no invites, so it cannot prove who it is. Check the address, or ask the " \
    "server's owner for a new invite"

struct ClientCrypto {
    Key server, secret;
    bool is_up, was_rate_limited;
    Handshake handshake;
    Cipher cipher;
    Bytes sealed, opened;
};

static bool begin_handshake(ClientCrypto *crypto, HandshakeInit *handshake_init)
{
    Key fresh = key_random();
    bool ok = handshake_write_init(&crypto->handshake, &crypto->secret, &crypto->server, &fresh,
                                   handshake_init);
    sodium_memzero(&fresh, sizeof fresh);
    return ok;
}

ClientCrypto *client_crypto_create(const Invite *invite, Error *error)
{
    ClientCrypto *crypto = memory_new(1, sizeof *crypto);
    crypto->server = invite->server;
    crypto->secret = invite->secret;
    // Whether a handshake can begin depends only on the server's key.
    if (begin_handshake(crypto, &(HandshakeInit){0}))
        return crypto;
    client_crypto_destroy(crypto);
    error_set(error, ERROR_INPUT,
              "the invite's key is not one that SimTrace makes. Ask for a new invite");
    return NULL;
}

void client_crypto_destroy(ClientCrypto *crypto)
{
    array_free(&crypto->sealed);
    array_free(&crypto->opened);
    sodium_memzero(crypto, sizeof *crypto);
    free(crypto);
}

Span client_crypto_write_init(ClientCrypto *crypto)
{
    HandshakeInit handshake_init = {0};
    client_crypto_reset(crypto);
    begin_handshake(crypto, &handshake_init);
    crypto->sealed.count = 0;
    message_put(
        &crypto->sealed, &MESSAGE_HANDSHAKE_INIT,
        &(HandshakeMessage){HANDSHAKE_VERSION, {handshake_init.bytes, sizeof handshake_init}});
    return bytes_span(&crypto->sealed);
}

static const char *handle_response(ClientCrypto *crypto, const Message *message)
{
    Error error;
    HandshakeMessage answer = {0};
    Goodbye goodbye = {0};
    if (message_is(message, &MESSAGE_HANDSHAKE_RESPONSE) &&
        message_read(message, &MESSAGE_HANDSHAKE_RESPONSE, &answer, &error))
        crypto->is_up = handshake_finish(&crypto->handshake, answer.noise, &crypto->cipher);
    else if (message_is(message, &MESSAGE_GOODBYE))
        message_read(message, &MESSAGE_GOODBYE, &goodbye, &error);
    if (crypto->is_up)
        return NULL;
    if (text_equal(goodbye.code, "version"))
        return OTHER_VERSION;
    crypto->was_rate_limited = text_equal(goodbye.code, "too_fast");
    if (crypto->was_rate_limited)
        return TOO_FAST;
    // A server without invites sees the handshake as a message of an unknown type.
    return text_equal(goodbye.code, "bad_message") ? NO_INVITES : WRONG_SERVER;
}

const char *client_crypto_read_response(ClientCrypto *crypto, Span packet)
{
    Error error;
    Message message;
    if (packet.size > BATCH_MAX_BYTES || !message_parse(&message, packet, &error))
        return WRONG_SERVER;
    const char *problem = handle_response(crypto, &message);
    message_free(&message);
    return problem;
}

bool client_crypto_was_rate_limited(const ClientCrypto *crypto)
{
    return crypto->was_rate_limited;
}

bool client_crypto_is_established(const ClientCrypto *crypto)
{
    return crypto->is_up;
}

void client_crypto_reset(ClientCrypto *crypto)
{
    crypto->is_up = crypto->was_rate_limited = false;
    sodium_memzero(&crypto->handshake, sizeof crypto->handshake);
    sodium_memzero(&crypto->cipher, sizeof crypto->cipher);
}

bool client_crypto_seal(ClientCrypto *crypto, const Packet *packet, Packet *sealed)
{
    if (crypto->is_up)
        *sealed = cipher_seal(&crypto->cipher, packet, &crypto->sealed);
    return crypto->is_up;
}

DecryptResult client_crypto_open(ClientCrypto *crypto, Span packet, Span *message)
{
    assert(crypto->is_up);
    DecryptResult result = cipher_open(&crypto->cipher, packet, &crypto->opened);
    *message = bytes_span(&crypto->opened);
    return result;
}
