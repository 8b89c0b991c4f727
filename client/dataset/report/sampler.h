// Stratified sample for the viewer: the scenarios take turns, and within each the episodes differ
// as much as the source allows.
#pragma once

#include "client/dataset/report/sections.h"

#define SAMPLE_MAX 24
// In place of a size: one episode of each scenario, within SAMPLE_USUAL and SAMPLE_MAX.
#define SAMPLE_BY_SCENARIOS (-1)
#define SAMPLE_USUAL 6

// Most telling first.
typedef enum Trait {
    TRAIT_MODE,
    TRAIT_ENGINE,
    TRAIT_OUTCOME,
    TRAIT_SHOOTING,
    TRAIT_FILLED,
    TRAIT_COLLIDED,
    TRAIT_COUNT,
} Trait;

typedef struct Candidate {
    const char *name;
    size_t scenario; // its index in Sampler.scenarios
    int64_t seed;
    bool is_complete;
    int traits[TRAIT_COUNT];
} Candidate;

// It keeps a bounded number of candidates for each scenario and combination of traits. Start it
// with only `wanted` set.
typedef struct Sampler {
    int64_t wanted;
    char scenarios[SAMPLE_MAX][NAME_SIZE]; // later ones have no turn, and are passed over
    size_t scenario_count;
    Array(Candidate) candidates;
} Sampler;

// Borrows the name.
void sampler_offer(Sampler *sampler, const char *name, const EpisodeRow *row, bool has_collided);

// Leaves only the chosen in `candidates`, which the caller frees.
void sampler_choose(Sampler *sampler);
