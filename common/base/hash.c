#include "common/base/hash.h"

#include <string.h>

// Inlined so that the simulation and the renderer link with nothing, on any target.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/base/memory.h"

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, size, seed);
}

uint64_t hash_many_bytes(const void *data, size_t size, uint64_t seed)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return hash_bytes_avx2(data, size, seed);
#endif
    return hash_bytes(data, size, seed);
}

void hasher_add(Hasher *hasher, uint64_t word)
{
    if (hasher->count == COUNT_OF(hasher->words)) {
        hasher->seed = hasher_finish(hasher);
        hasher->count = 0;
    }
    hasher->words[hasher->count++] = word;
}

void hasher_add_double(Hasher *hasher, double value)
{
    uint64_t bits;
    value = without_negative_zero(value);
    memcpy(&bits, &value, sizeof bits);
    hasher_add(hasher, bits);
}

void hasher_add_vec3(Hasher *hasher, Vec3 value)
{
    hasher_add_double(hasher, value.x);
    hasher_add_double(hasher, value.y);
    hasher_add_double(hasher, value.z);
}

void hasher_add_text(Hasher *hasher, const char *text)
{
    hasher_add(hasher, hash_bytes(text, strlen(text), 0));
}

uint64_t hasher_finish(const Hasher *hasher)
{
    return hash_bytes(hasher->words, hasher->count * sizeof hasher->words[0], hasher->seed);
}
