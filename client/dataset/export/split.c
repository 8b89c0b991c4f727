#include "client/dataset/export/split.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"

const char *const SPLIT_NAMES[] = {"train", "validation", "test", NULL};
const char *const SPLIT_RULE_NAMES[] = {"stable", "rank", NULL};

typedef struct Lot {
    uint8_t digest[crypto_hash_sha256_BYTES];
    Placement *placement;
} Lot;

static Lot draw_lot(int64_t split_seed, int64_t seed)
{
    char text[48];
    TEXT_FORMAT(text, "%" PRId64 ":%" PRId64, split_seed, seed);
    Lot lot = {0};
    crypto_hash_sha256(lot.digest, (const uint8_t *)text, strlen(text));
    return lot;
}

Split split_of_seed(int64_t split_seed, int64_t seed)
{
    Lot lot = draw_lot(split_seed, seed);
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof number; i++)
        number = number << 8 | lot.digest[i];
    return number % 10 == 8 ? SPLIT_VALIDATION : number % 10 == 9 ? SPLIT_TEST : SPLIT_TRAIN;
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

static int compare_lots(const void *a, const void *b)
{
    return memcmp(((const Lot *)a)->digest, ((const Lot *)b)->digest, crypto_hash_sha256_BYTES);
}

static void place_by_rank(int64_t split_seed, Placement **placements, size_t count)
{
    Lot *lots = memory_new(count, sizeof *lots);
    for (size_t i = 0; i < count; i++) {
        lots[i] = draw_lot(split_seed, placements[i]->seed);
        lots[i].placement = placements[i];
    }
    qsort(lots, count, sizeof *lots, compare_lots);

    size_t seed_count = 1;
    for (size_t i = 1; i < count; i++)
        seed_count += compare_lots(&lots[i - 1], &lots[i]) != 0;
    for (size_t i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && compare_lots(&lots[i - 1], &lots[i]) != 0;
        lots[i].placement->split = split_of_rank(rank, seed_count);
    }
    free(lots);
}

static int compare_course_then_seed(const void *first, const void *second)
{
    const Placement *a = *(Placement *const *)first, *b = *(Placement *const *)second;
    int order = strcmp(a->course_hash, b->course_hash);
    return order ? order : (a->seed > b->seed) - (a->seed < b->seed);
}

static void find_owners(Placement **placements, size_t count)
{
    qsort(placements, count, sizeof *placements, compare_course_then_seed);
    const Placement *owner = placements[0];
    for (size_t i = 0; i < count; i++) {
        if (!text_equal(placements[i]->course_hash, owner->course_hash))
            owner = placements[i];
        placements[i]->owner = owner;
    }
}

void split_place(SplitRule rule, int64_t split_seed, Placement **placements, size_t count)
{
    if (count == 0)
        return;
    if (rule == SPLIT_RULE_RANK)
        place_by_rank(split_seed, placements, count);
    else
        for (size_t i = 0; i < count; i++)
            placements[i]->split = split_of_seed(split_seed, placements[i]->seed);
    find_owners(placements, count);
}
