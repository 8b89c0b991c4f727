// Authenticated encryption of one connection, with a replay window. It does no I/O.
//
// A sealed packet is its number, the ciphertext, and a tag. The number is the nonce, and tells the
// channel, so none of that depends on ENet's own header, which anyone can forge.
#pragma once

#include "proto/crypto/crypto_keys.h"
#include "proto/wire/limits.h"
#include "proto/wire/send_buffer.h"

typedef struct Cipher {
    Key send_key, receive_key;
    uint64_t sent[CHANNEL_COUNT];
    uint64_t awaited[CHANNEL_COUNT]; // one more than the highest count that has been opened
    bool seen[REPLAY_WINDOW];        // on the unreliable channel, by count modulo the window
} Cipher;

// The result lies in `buffer`, whose contents it replaces.
Packet cipher_seal(Cipher *cipher, const Packet *packet, Bytes *buffer);

typedef enum DecryptResult {
    DECRYPT_OK,     // `message` holds it
    DECRYPT_STALE,  // genuine and unreliable, but repeated or very late: ignore it
    DECRYPT_FAILED, // forged, altered, or reliable and out of order: drop the connection
} DecryptResult;

// Only DECRYPT_OK changes the cipher.
DecryptResult cipher_open(Cipher *cipher, Span sealed, Bytes *message);
