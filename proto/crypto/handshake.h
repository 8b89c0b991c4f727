// Noise_IK_25519_ChaChaPoly_SHA256 with empty payloads, made of libsodium's primitives. The client
// sends the init message (`knock` on the wire) and the server the response (`answer`), after which
// each has a Cipher. It does no I/O and draws no random numbers: each side passes in a secret
// `ephemeral` key, which it must never use again.
//
// An init message can be replayed, so it proves nothing. The server knows who is there only
// once a sealed packet has opened.
#pragma once

#include "proto/crypto/cipher.h"

#define HANDSHAKE_VERSION 1

// The body of both messages.
typedef struct HandshakeMessage {
    int32_t version;
    Span noise;
} HandshakeMessage;

extern const MessageType MESSAGE_HANDSHAKE_INIT, MESSAGE_HANDSHAKE_RESPONSE;

// An ephemeral key; the client's own, encrypted; and a tag.
typedef struct HandshakeInit {
    uint8_t bytes[96];
} HandshakeInit;

// An ephemeral key and a tag.
typedef struct HandshakeResponse {
    uint8_t bytes[48];
} HandshakeResponse;

// What the client keeps between the two.
typedef struct Handshake {
    Key chain, hash, key;
    Key own_secret, ephemeral_secret;
} Handshake;

// Fails if `server` is not a usable public key.
bool handshake_write_init(Handshake *handshake, const Key *own_secret, const Key *server,
                          const Key *ephemeral, HandshakeInit *handshake_init);

// Gives the public key that the client claims. Fails if the init message was altered, or was meant
// for another server.
bool handshake_respond(const KeyPair *server, const Key *ephemeral, Span handshake_init,
                       HandshakeResponse *response, Key *client, Cipher *cipher);

// Fails unless the response is to this init message, and from the server that it was meant for.
// Wipes the handshake either way.
bool handshake_finish(Handshake *handshake, Span response, Cipher *cipher);
