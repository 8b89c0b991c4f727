// Divides episodes among train, validation and test by their seeds, so that no layout is on two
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

// One episode's place. The caller gives the first four fields.
typedef struct Placement {
    int64_t seed;
    char *layout_hash;
    int64_t layout_seed; // becomes the lowest of all the placements with this layout
    bool is_used;

    Split split, layout_split; // of the two seeds; only if it is used
} Placement;

// The split of any seed under the stable rule.
Split split_of_seed(int64_t split_seed, int64_t seed);

// Takes all the episodes of a source, and reorders the list. The rank rule divides the seeds that
// are used. If any seeds share a layout it divides them all, so that the layout's split does not
// depend on which are used.
void split_place(SplitRule rule, int64_t split_seed, Placement **placements, size_t count);

// If so the episode must be left out.
static inline bool split_would_leak(const Placement *placement)
{
    return placement->split != placement->layout_split;
}
