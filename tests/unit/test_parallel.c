#include <stdatomic.h>

#include "client/work/parallel.h"
#include "tests/unit/support/check.h"

#define PIECES 500

typedef struct Tally {
    size_t taken;
    size_t fails_from; // every piece from here on
    bool is_nested;
    atomic_int desks_in_use;
} Tally;

typedef struct Desk {
    Tally *tally;
    size_t square;
} Desk;

static bool run(Tally *tally, size_t count, Error *error);

static bool work(void *context, void *memory, size_t index, Error *error)
{
    Tally *tally = context;
    Desk *desk = memory;
    tally->desks_in_use += !desk->tally;
    *desk = (Desk){tally, index * index};
    if (tally->is_nested && !run(&(Tally){.fails_from = SIZE_MAX}, 20, error))
        return false;
    return index < tally->fails_from || error_failed(error, "piece %zu", index);
}

static bool take(void *context, void *memory, size_t index, Error *error)
{
    Tally *tally = context;
    return (index == tally->taken++ && ((Desk *)memory)->square == index * index) ||
           error_failed(error, "piece %zu came out of turn", index);
}

static void tidy(void *memory)
{
    Desk *desk = memory;
    if (desk->tally)
        desk->tally->desks_in_use--;
}

static bool run(Tally *tally, size_t count, Error *error)
{
    return parallel_run(&(Parallel){count, tally, sizeof(Desk), work, take, tidy}, error);
}

TEST(results_are_taken_in_order_also_when_a_piece_has_pieces)
{
    for (int nested = 0; nested <= 1; nested++) {
        Tally tally = {.fails_from = SIZE_MAX, .is_nested = nested};
        Error error;
        require(run(&tally, PIECES, &error), "%s", error.message);
        assert_int_equal(tally.taken, PIECES);
        assert_int_equal(tally.desks_in_use, 0);
    }
}

TEST(the_first_failure_in_order_is_the_one_reported)
{
    Tally tally = {.fails_from = 123};
    Error error;
    assert_false(run(&tally, PIECES, &error));
    assert_string_equal(error.message, "piece 123");
    assert_int_equal(tally.taken, 123);
    assert_int_equal(tally.desks_in_use, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_taken_in_order_also_when_a_piece_has_pieces),
        cmocka_unit_test(the_first_failure_in_order_is_the_one_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
