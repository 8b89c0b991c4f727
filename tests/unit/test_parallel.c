#include <sched.h>
#include <stdatomic.h>

#include "client/util/parallel.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tests/unit/support/check.h"

#define PIECES 500
#define PATIENCE_NS (60 * NS_PER_S)

typedef struct Tally {
    size_t taken;
    size_t fails_from; // every piece from here on
    bool is_nested;
    atomic_int desks_in_use;
} Tally;

typedef struct Worker {
    Tally *tally;
    size_t square;
} Worker;

static bool run(Tally *tally, size_t count, Error *error);

static bool work(void *context, void *memory, size_t index, Error *error)
{
    Tally *tally = context;
    Worker *worker = memory;
    tally->desks_in_use += !worker->tally;
    *worker = (Worker){tally, index * index};
    if (tally->is_nested && !run(&(Tally){.fails_from = SIZE_MAX}, 20, error))
        return false;
    return index < tally->fails_from || error_failed(error, "piece %zu", index);
}

static bool take(void *context, void *memory, size_t index, Error *error)
{
    Tally *tally = context;
    return (index == tally->taken++ && ((Worker *)memory)->square == index * index) ||
           error_failed(error, "piece %zu came out of turn", index);
}

static void cleanup(void *memory)
{
    Worker *worker = memory;
    if (worker->tally)
        worker->tally->desks_in_use--;
}

static bool run(Tally *tally, size_t count, Error *error)
{
    return parallel_run(&(Parallel){count, tally, sizeof(Worker), work, take, cleanup}, error);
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

// The long piece's own run ends once two threads have had a part in it.
typedef struct Lending {
    size_t long_piece;
    atomic_size_t pieces_begun;
    size_t piece_count;
    atomic_bool has_begun;
    atomic_int threads;
    int64_t until_ns;
} Lending;

static bool count_thread(void *context, void *worker, size_t index, Error *error)
{
    (void)index;
    Lending *lending = context;
    lending->has_begun = true;
    lending->threads += !*(bool *)worker;
    *(bool *)worker = true;
    clock_sleep_ms(1);
    return (lending->threads < 2 && clock_now_ns() < lending->until_ns) ||
           error_failed(error, "enough");
}

// Every core is busy until the long piece's run is under way.
static bool work_long_or_short(void *context, void *worker, size_t index, Error *error)
{
    (void)worker, (void)error;
    Lending *lending = context;
    lending->pieces_begun++;
    bool is_long = index == lending->long_piece;
    while (is_long ? lending->pieces_begun < lending->piece_count : !lending->has_begun)
        clock_sleep_ms(1);
    if (is_long)
        parallel_run(&(Parallel){INT32_MAX, lending, sizeof(bool), count_thread}, &(Error){0});
    return true;
}

TEST(a_long_piece_gets_the_cores_of_threads_that_wait_or_have_finished)
{
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    size_t cores = MIN((size_t)CPU_COUNT(&allowed), 64);
    if (cores < 2)
        skip();
    for (size_t long_piece = 0; long_piece < 2; long_piece++) {
        Lending lending = {long_piece, .piece_count = cores,
                           .until_ns = clock_now_ns() + PATIENCE_NS};
        Error error;
        assert_true(parallel_run(&(Parallel){cores, &lending, .work = work_long_or_short}, &error));
        assert_true(lending.threads >= 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_taken_in_order_also_when_a_piece_has_pieces),
        cmocka_unit_test(the_first_failure_in_order_is_the_one_reported),
        cmocka_unit_test(a_long_piece_gets_the_cores_of_threads_that_wait_or_have_finished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
