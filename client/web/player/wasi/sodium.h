// Stands in for libsodium, which Debian does not build for WebAssembly. The player needs only the
// SHA-256 that names assets, and the browser's own cannot be called without waiting.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define crypto_hash_sha256_BYTES 32

typedef struct crypto_hash_sha256_state {
    uint32_t words[8];
    uint64_t size;
    uint8_t block[64];
} crypto_hash_sha256_state;

void crypto_hash_sha256_init(crypto_hash_sha256_state *state);
void crypto_hash_sha256_update(crypto_hash_sha256_state *state, const uint8_t *bytes, size_t size);
void crypto_hash_sha256_final(crypto_hash_sha256_state *state, uint8_t *digest);
void crypto_hash_sha256(uint8_t *digest, const uint8_t *bytes, size_t size);

void sodium_bin2hex(char *text, size_t text_size, const uint8_t *bytes, size_t size);
