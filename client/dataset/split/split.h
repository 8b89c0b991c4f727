// Divides episodes among train, validation and test by their seeds, so that no layout is on two
// sides (docs/reference/exports.md). It does no I/O.
#pragma once

#include <sodium.h>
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

typedef enum SplitUnit {
    SPLIT_BY_SEED,
    SPLIT_BY_PARTICIPANT, // see participants.h
} SplitUnit;

// NULL-terminated.
extern const char *const SPLIT_NAMES[], *const SPLIT_RULE_NAMES[], *const SPLIT_UNIT_NAMES[];

typedef struct SplitOptions {
    SplitUnit unit;
    SplitRule rule;
    int64_t seed;
} SplitOptions;

typedef uint8_t SplitSet;
#define SPLIT_BIT(split) (1u << (split))

// Why an episode must be left out of every split.
typedef enum SplitConflict {
    SPLIT_NO_CONFLICT,
    SPLIT_SHARED_COURSE,       // its seed and its layout are of different splits
    SPLIT_MIXED_PARTICIPANTS,  // the people in it are
    SPLIT_UNKNOWN_PARTICIPANT, // it repeats an episode that the source lacks
} SplitConflict;

// One episode's place. The caller gives the first four fields.
typedef struct Placement {
    int64_t seed;
    char *layout_hash;
    int64_t layout_seed; // becomes the lowest of all the placements with this layout
    bool is_used;

    // The rest is set only if it is used.
    Split split, layout_split; // of the two seeds, unless its participants decide the first
    SplitSet splits;           // all that it has something of: one, unless there is a conflict
    SplitConflict conflict;
} Placement;

// The hash that decides the split of a seed or a participant.
typedef struct SplitKey {
    uint8_t digest[crypto_hash_sha256_BYTES];
    Split *split; // where split_by_rank writes
} SplitKey;

SplitKey split_key_of_name(int64_t split_seed, const char *name);
// The stable rule, and the rank rule, which takes at least one key and reorders them.
Split split_of_key(SplitKey key);
void split_by_rank(SplitKey *keys, size_t count);

// The split of any seed under the stable rule.
Split split_of_seed(int64_t split_seed, int64_t seed);

// Takes all the episodes of a source, and reorders the list. The rank rule divides the seeds that
// are used. If any seeds share a layout it divides them all, so that the layout's split does not
// depend on which are used. For a split by participant it only gives each episode the stable
// split of its layout, which is right for those with no person in them.
void split_place(const SplitOptions *options, Placement **placements, size_t count);
