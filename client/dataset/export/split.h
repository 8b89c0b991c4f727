// Divides episodes among train, validation and test by their seeds, so that no course is on two
// sides (docs/training.md). It does no I/O.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPLIT_SEED_DEFAULT 20260731

typedef enum Split {
    SPLIT_TRAIN,
    SPLIT_VALIDATION,
    SPLIT_TEST,
    SPLIT_COUNT,
} Split;

typedef enum SplitRule {
    SPLIT_RULE_STABLE, // a seed keeps its split as the dataset grows
    SPLIT_RULE_RANK,   // exact shares, as in Unreal SimTrace
} SplitRule;

// NULL-terminated.
extern const char *const SPLIT_NAMES[], *const SPLIT_RULE_NAMES[];

// One episode's place. The caller gives the first two fields.
typedef struct Placement {
    int64_t seed;
    char *course_hash;

    Split split;
    const struct Placement *owner; // of the lowest seed that has this course; may be itself
} Placement;

// The split of any seed under the stable rule.
Split split_of_seed(int64_t split_seed, int64_t seed);

// Fills in each placement, and reorders the list.
void split_place(SplitRule rule, int64_t split_seed, Placement **placements, size_t count);

// If so the episode must be left out.
static inline bool split_would_leak(const Placement *placement)
{
    return placement->split != placement->owner->split;
}
