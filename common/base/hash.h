// XXH3 hashes, for states and pixels. They detect accidents, not forgery.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/maths.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hashes are over little-endian bytes");

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
// The same value, sooner for many kilobytes.
uint64_t hash_many_bytes(const void *data, size_t size, uint64_t seed);
uint64_t hash_bytes_avx2(const void *data, size_t size, uint64_t seed); // needs AVX2

// Hashes a sequence of values, never a struct, whose padding would differ. Start from zero.
typedef struct Hasher {
    uint64_t seed;
    size_t count;
    uint64_t words[30];
} Hasher;

void hasher_add(Hasher *hasher, uint64_t word);
void hasher_add_double(Hasher *hasher, double value);
void hasher_add_vec3(Hasher *hasher, Vec3 value);
void hasher_add_text(Hasher *hasher, const char *text);
uint64_t hasher_finish(const Hasher *hasher);
