#include "client/dataset/split/split.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/array.h"
#include "common/base/text.h"

const char *const SPLIT_NAMES[] = {"train", "validation", "test", NULL};
const char *const SPLIT_RULE_NAMES[] = {"stable", "rank", NULL};
const char *const SPLIT_UNIT_NAMES[] = {"seed", "participant", NULL};

SplitKey split_key_of_name(int64_t split_seed, const char *name)
{
    char text[128];
    TEXT_FORMAT(text, "%" PRId64 ":%s", split_seed, name);
    SplitKey key = {0};
    crypto_hash_sha256(key.digest, (const uint8_t *)text, strlen(text));
    return key;
}

static SplitKey split_key_of(int64_t split_seed, int64_t seed)
{
    char name[24];
    TEXT_FORMAT(name, "%" PRId64, seed);
    return split_key_of_name(split_seed, name);
}

Split split_of_key(SplitKey key)
{
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof number; i++)
        number = number << 8 | key.digest[i];
    return number % 10 == 8 ? SPLIT_VALIDATION : number % 10 == 9 ? SPLIT_TEST : SPLIT_TRAIN;
}

Split split_of_seed(int64_t split_seed, int64_t seed)
{
    return split_of_key(split_key_of(split_seed, seed));
}

static size_t tenth_rounded_half_to_even(size_t count)
{
    size_t tenth = count / 10, rest = count % 10;
    return tenth + (rest > 5 || (rest == 5 && tenth % 2 == 1));
}

static Split split_of_rank(size_t rank, size_t seed_count)
{
    size_t held_out = MAX(tenth_rounded_half_to_even(seed_count), 1);
    size_t from_end = seed_count - rank;
    // With only one or two seeds, train is served first and then test.
    if (rank == 0 || from_end > 2 * held_out)
        return SPLIT_TRAIN;
    return from_end > held_out ? SPLIT_VALIDATION : SPLIT_TEST;
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(((const SplitKey *)a)->digest, ((const SplitKey *)b)->digest,
                  crypto_hash_sha256_BYTES);
}

typedef Array(SplitKey) SplitKeys;

static void add_key(SplitKeys *keys, int64_t split_seed, int64_t seed, Split *split)
{
    SplitKey key = split_key_of(split_seed, seed);
    key.split = split;
    array_push(keys, key);
}

void split_by_rank(SplitKey *keys, size_t count)
{
    qsort(keys, count, sizeof *keys, compare_keys);
    size_t seed_count = 1;
    for (size_t i = 1; i < count; i++)
        seed_count += compare_keys(&keys[i - 1], &keys[i]) != 0;
    for (size_t i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && compare_keys(&keys[i - 1], &keys[i]) != 0;
        *keys[i].split = split_of_rank(rank, seed_count);
    }
}

static void place_by_rank(int64_t split_seed, Placement **placements, size_t count)
{
    bool has_shared_layouts = false;
    for (size_t i = 0; i < count; i++)
        has_shared_layouts |= placements[i]->layout_seed != placements[i]->seed;
    SplitKeys keys = {0};
    for (size_t i = 0; i < count; i++) {
        Placement *placement = placements[i];
        if (placement->is_used || has_shared_layouts) {
            add_key(&keys, split_seed, placement->seed, &placement->split);
            add_key(&keys, split_seed, placement->layout_seed, &placement->layout_split);
        }
    }
    if (keys.count > 0)
        split_by_rank(keys.items, keys.count);
    array_free(&keys);
}

static void place_stably(int64_t split_seed, Placement *placement)
{
    placement->split = split_of_seed(split_seed, placement->seed);
    placement->layout_split = placement->layout_seed == placement->seed
                                  ? placement->split
                                  : split_of_seed(split_seed, placement->layout_seed);
}

static int compare_layout_then_seed(const void *first, const void *second)
{
    const Placement *a = *(Placement *const *)first, *b = *(Placement *const *)second;
    int order = strcmp(a->layout_hash, b->layout_hash);
    return order ? order : (a->layout_seed > b->layout_seed) - (a->layout_seed < b->layout_seed);
}

static void share_lowest_seeds(Placement **placements, size_t count)
{
    qsort(placements, count, sizeof *placements, compare_layout_then_seed);
    for (size_t i = 1; i < count; i++)
        if (text_equal(placements[i]->layout_hash, placements[i - 1]->layout_hash))
            placements[i]->layout_seed = placements[i - 1]->layout_seed;
}

void split_place(const SplitOptions *options, Placement **placements, size_t count)
{
    if (count == 0)
        return;
    share_lowest_seeds(placements, count);
    bool is_ranked = options->unit == SPLIT_BY_SEED && options->rule == SPLIT_RULE_RANK;
    if (is_ranked)
        place_by_rank(options->seed, placements, count);
    for (size_t i = 0; i < count; i++) {
        Placement *placement = placements[i];
        if (!placement->is_used)
            continue;
        if (!is_ranked)
            place_stably(options->seed, placement);
        if (options->unit == SPLIT_BY_PARTICIPANT)
            placement->split = placement->layout_split;
        placement->splits = SPLIT_BIT(placement->split) | SPLIT_BIT(placement->layout_split);
        if (placement->split != placement->layout_split)
            placement->conflict = SPLIT_SHARED_COURSE;
    }
}
