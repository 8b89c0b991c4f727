// Seeded random numbers (SplitMix64), the same on every machine. Not for secrets.
//
// C leaves the order of a call's arguments and of an initialiser's members open, so draw at most
// one number in a statement.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

// Users of one seed pass different streams to get unrelated numbers.
static inline Random random_seeded(uint64_t seed, uint64_t stream)
{
    return (Random){random_mix(seed) ^ random_mix(~stream)};
}

static inline uint64_t random_next(Random *random)
{
    return random_mix(random->state += 0x9e3779b97f4a7c15);
}

// Uniform from `low` up to `high`.
static inline double random_between(Random *random, double low, double high)
{
    return low + (high - low) * ((double)(random_next(random) >> 11) * 0x1p-53);
}

static inline bool random_chance(Random *random, double probability)
{
    return random_between(random, 0, 1) < probability;
}
