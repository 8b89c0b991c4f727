// X25519 keys. Call sodium_init before using anything that takes one.
#pragma once

#include <sodium.h>
#include <stdbool.h>

#define KEY_BYTES 32

typedef struct Key {
    uint8_t bytes[KEY_BYTES];
} Key;

typedef struct KeyPair {
    Key secret, public;
} KeyPair;

static inline Key key_random(void)
{
    Key key;
    randombytes_buf(key.bytes, KEY_BYTES);
    return key;
}

static inline KeyPair key_pair_of(Key secret)
{
    KeyPair pair = {secret};
    crypto_scalarmult_base(pair.public.bytes, secret.bytes);
    return pair;
}

static inline bool key_equal(const Key *a, const Key *b)
{
    return sodium_memcmp(a->bytes, b->bytes, KEY_BYTES) == 0;
}
