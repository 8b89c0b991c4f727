#include "client/lib/shield.h"

#include <assert.h>

#include "common/base/text.h"
#include "proto/messages.h"

#define WRONG_SERVER                                                                             \
    " is not the one that made this invite. Check the address, or ask the server's owner for a " \
    "new invite"
#define OTHER_VERSION " is another version of SimTrace. Upgrade whichever of the two is older"
#define TOO_FAST " has too many new connections at once. Try again in a moment"
#define NO_INVITES                                                                    \
    " takes no invites, so it cannot prove who it is. Check the address, or ask the " \
    "server's owner for a new invite"

struct Shield {
    Key server, secret;
    bool is_up, was_put_off;
    Handshake handshake;
    Cipher cipher;
    Bytes sealed, opened;
};

static bool begin_handshake(Shield *shield, Knock *knock)
{
    Key fresh = key_random();
    bool ok = handshake_knock(&shield->handshake, &shield->secret, &shield->server, &fresh, knock);
    sodium_memzero(&fresh, sizeof fresh);
    return ok;
}

Shield *shield_create(const Invite *invite, Error *error)
{
    Shield *shield = memory_new(1, sizeof *shield);
    shield->server = invite->server;
    shield->secret = invite->secret;
    // Whether a knock can be made depends only on the server's key.
    if (begin_handshake(shield, &(Knock){0}))
        return shield;
    shield_destroy(shield);
    error_set(error, ERROR_INPUT,
              "the invite's key is not one that SimTrace makes. Ask for a new invite");
    return NULL;
}

void shield_destroy(Shield *shield)
{
    array_free(&shield->sealed);
    array_free(&shield->opened);
    sodium_memzero(shield, sizeof *shield);
    free(shield);
}

Span shield_knock(Shield *shield)
{
    Knock knock = {0};
    shield_lower(shield);
    begin_handshake(shield, &knock);
    shield->sealed.count = 0;
    message_put(&shield->sealed, &MESSAGE_KNOCK,
                &(Greeting){HANDSHAKE_VERSION, {knock.bytes, sizeof knock}});
    return bytes_span(&shield->sealed);
}

static const char *take_message(Shield *shield, const Message *message)
{
    Error error;
    Greeting answer = {0};
    Goodbye goodbye = {0};
    if (message_is(message, &MESSAGE_ANSWER) &&
        message_read(message, &MESSAGE_ANSWER, &answer, &error))
        shield->is_up = handshake_finish(&shield->handshake, answer.noise, &shield->cipher);
    else if (message_is(message, &MESSAGE_GOODBYE))
        message_read(message, &MESSAGE_GOODBYE, &goodbye, &error);
    if (shield->is_up)
        return NULL;
    if (text_equal(goodbye.code, "version"))
        return OTHER_VERSION;
    shield->was_put_off = text_equal(goodbye.code, "too_fast");
    if (shield->was_put_off)
        return TOO_FAST;
    // To such a server a knock is a message of an unknown type.
    return text_equal(goodbye.code, "bad_message") ? NO_INVITES : WRONG_SERVER;
}

const char *shield_take_answer(Shield *shield, Span packet)
{
    Error error;
    Message message;
    if (packet.size > BATCH_MAX_BYTES || !message_parse(&message, packet, &error))
        return WRONG_SERVER;
    const char *problem = take_message(shield, &message);
    message_free(&message);
    return problem;
}

bool shield_was_put_off(const Shield *shield)
{
    return shield->was_put_off;
}

bool shield_is_up(const Shield *shield)
{
    return shield->is_up;
}

void shield_lower(Shield *shield)
{
    shield->is_up = shield->was_put_off = false;
    sodium_memzero(&shield->handshake, sizeof shield->handshake);
    sodium_memzero(&shield->cipher, sizeof shield->cipher);
}

bool shield_seal(Shield *shield, const Packet *packet, Packet *sealed)
{
    if (shield->is_up)
        *sealed = cipher_seal(&shield->cipher, packet, &shield->sealed);
    return shield->is_up;
}

Opening shield_open(Shield *shield, Span packet, Span *message)
{
    assert(shield->is_up);
    Opening opening = cipher_open(&shield->cipher, packet, &shield->opened);
    *message = bytes_span(&shield->opened);
    return opening;
}
