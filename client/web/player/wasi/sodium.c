// SHA-256, as FIPS 180-4 defines it.
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define BLOCK_BYTES 64
#define ROUNDS 64

// The fractions of the first primes' square roots, and of their cube roots.
static const uint32_t FIRST_WORDS[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t ROUND_WORDS[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate_right(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

static void expand_schedule(const uint8_t *block, uint32_t schedule[ROUNDS])
{
    for (int i = 0; i < 16; i++, block += 4)
        schedule[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int i = 16; i < ROUNDS; i++) {
        uint32_t far = schedule[i - 15], near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) +
                      schedule[i - 7] +
                      (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
    }
}

static void compress_block(crypto_hash_sha256_state *state)
{
    uint32_t schedule[ROUNDS], w[8];
    expand_schedule(state->block, schedule);
    memcpy(w, state->words, sizeof w);
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t choice = (w[4] & w[5]) ^ (~w[4] & w[6]);
        uint32_t majority = (w[0] & w[1]) ^ (w[0] & w[2]) ^ (w[1] & w[2]);
        uint32_t sum = w[7] +
                       (rotate_right(w[4], 6) ^ rotate_right(w[4], 11) ^ rotate_right(w[4], 25)) +
                       choice + ROUND_WORDS[i] + schedule[i];
        uint32_t first = sum +
                         (rotate_right(w[0], 2) ^ rotate_right(w[0], 13) ^ rotate_right(w[0], 22)) +
                         majority;
        uint32_t next[8] = {first, w[0], w[1], w[2], w[3] + sum, w[4], w[5], w[6]};
        memcpy(w, next, sizeof w);
    }
    for (int i = 0; i < 8; i++)
        state->words[i] += w[i];
}

void crypto_hash_sha256_init(crypto_hash_sha256_state *state)
{
    memcpy(state->words, FIRST_WORDS, sizeof state->words);
    state->size = 0;
}

void crypto_hash_sha256_update(crypto_hash_sha256_state *state, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        state->block[state->size++ % BLOCK_BYTES] = bytes[i];
        if (state->size % BLOCK_BYTES == 0)
            compress_block(state);
    }
}

static void add_byte(crypto_hash_sha256_state *state, uint8_t byte)
{
    crypto_hash_sha256_update(state, &byte, 1);
}

void crypto_hash_sha256_final(crypto_hash_sha256_state *state, uint8_t *digest)
{
    uint64_t bits = state->size * 8;
    add_byte(state, 0x80);
    while (state->size % BLOCK_BYTES != BLOCK_BYTES - sizeof bits)
        add_byte(state, 0);
    for (int shift = 56; shift >= 0; shift -= 8)
        add_byte(state, (uint8_t)(bits >> shift));
    for (int i = 0; i < crypto_hash_sha256_BYTES; i++)
        digest[i] = (uint8_t)(state->words[i / 4] >> (24 - 8 * (i % 4)));
}

void crypto_hash_sha256(uint8_t *digest, const uint8_t *bytes, size_t size)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, bytes, size);
    crypto_hash_sha256_final(&state, digest);
}

void sodium_bin2hex(char *text, size_t text_size, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, text_size - 2 * i, "%02x", bytes[i]);
}
