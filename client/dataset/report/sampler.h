// Stratified sample for the viewer: episodes that differ from each other as much as the source
// allows.
#pragma once

#include "client/dataset/report/sections.h"

// Most telling first.
typedef enum Trait {
    TRAIT_MODE,
    TRAIT_ENGINE,
    TRAIT_END_REASON,
    TRAIT_SHOOTING,
    TRAIT_FILLED,
    TRAIT_COLLIDED,
    TRAIT_COUNT,
} Trait;

typedef struct Candidate {
    const char *name;
    int64_t seed;
    int traits[TRAIT_COUNT];
} Candidate;

// It keeps at most `wanted` candidates for each combination of traits. Start it with only that set.
typedef struct Sampler {
    size_t wanted;
    Array(Candidate) candidates;
} Sampler;

// Borrows the name.
void sampler_offer(Sampler *sampler, const char *name, const EpisodeRow *row, bool has_collided);

// Leaves only the chosen in `candidates`, which the caller frees.
void sampler_choose(Sampler *sampler);
