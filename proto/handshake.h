// Noise_IK_25519_ChaChaPoly_SHA256 with empty payloads, made of libsodium's primitives. The client
// knocks and the server answers, after which each has a Cipher. It does no I/O and draws no random
// numbers: each side passes in a secret `fresh` key, which it must never use again.
//
// A knock can be recorded and sent again, so it proves nothing. The server knows who is there only
// once a sealed packet has opened.
#pragma once

#include "proto/cipher.h"

#define HANDSHAKE_VERSION 1

// The body of both messages.
typedef struct Greeting {
    int32_t version;
    Span noise;
} Greeting;

extern const MessageType MESSAGE_KNOCK, MESSAGE_ANSWER;

// An ephemeral key; the client's own, encrypted; and a tag.
typedef struct Knock {
    uint8_t bytes[96];
} Knock;

// An ephemeral key and a tag.
typedef struct Answer {
    uint8_t bytes[48];
} Answer;

// What the client keeps between the two.
typedef struct Handshake {
    Key chain, hash, key;
    Key own_secret, fresh_secret;
} Handshake;

// Fails if `server` is not a usable public key.
bool handshake_knock(Handshake *handshake, const Key *own_secret, const Key *server,
                     const Key *fresh, Knock *knock);

// Gives the public key that the caller claims. Fails if the knock was altered, or was meant for
// another server.
bool handshake_answer(const KeyPair *server, const Key *fresh, Span knock, Answer *answer,
                      Key *caller, Cipher *cipher);

// Fails unless this very knock was answered by the server that it was meant for. Wipes the
// handshake either way.
bool handshake_finish(Handshake *handshake, Span answer, Cipher *cipher);
