// SHA-256, for hashes that others will check.
#pragma once

#include <sodium.h>

#include "common/base/array.h"

typedef crypto_hash_sha256_state Sha256;

// In hexadecimal.
typedef struct Sha256Text {
    char text[2 * crypto_hash_sha256_BYTES + 1];
} Sha256Text;

static inline Sha256 sha256_start(void)
{
    Sha256 state;
    crypto_hash_sha256_init(&state);
    return state;
}

static inline void sha256_add(Sha256 *state, Span bytes)
{
    crypto_hash_sha256_update(state, bytes.data, bytes.size);
}

static inline Sha256Text sha256_finish(Sha256 *state)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(state, digest);
    Sha256Text hex;
    sodium_bin2hex(hex.text, sizeof hex.text, digest, sizeof digest);
    return hex;
}

static inline Sha256Text sha256_of(Span bytes)
{
    Sha256 state = sha256_start();
    sha256_add(&state, bytes);
    return sha256_finish(&state);
}
