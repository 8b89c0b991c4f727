// Runs simulation.h over the seeds in SIMTRACE_SEEDS, such as 7 or 0-1999.
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support/check.h"
#include "tests/unit/support/simulation.h"

#define HANG_S 120

// In a process of its own, so that the seed is named even after a crash or a hang.
static bool passes_in_child_process(uint64_t seed, SimulationTotals *totals, bool is_quiet)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        if (is_quiet && !(freopen("/dev/null", "w", stderr) && freopen("/dev/null", "w", stdout)))
            abort();
        setvbuf(stdout, NULL, _IONBF, 0);
        alarm(HANG_S);
        simulation_run(seed, totals);
        exit(0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int count_failures(uint64_t first, uint64_t last, SimulationTotals *totals)
{
    int failures = 0;
    for (uint64_t seed = first; seed <= last; seed++) {
        if (passes_in_child_process(seed, totals, true))
            continue;
        passes_in_child_process(seed, totals, false);
        printf("\nSeed %" PRIu64 " failed. Repeat it with: SIMTRACE_SEEDS=%" PRIu64 " %s\n", seed,
               seed, program_invocation_name);
        failures++;
    }
    return failures;
}

TEST(no_injected_fault_breaks_a_guarantee_to_a_client)
{
    const char *seeds = getenv("SIMTRACE_SEEDS");
    char *rest;
    uint64_t first = strtoull(seeds ? seeds : "0-3", &rest, 10);
    uint64_t last = *rest == '-' ? strtoull(rest + 1, &rest, 10) : first;
    require(!*rest && first <= last, "SIMTRACE_SEEDS must be like 7 or 0-1999");
    SimulationTotals *totals =
        mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    // One seed runs here, where a debugger can follow it.
    if (first == last)
        simulation_run(first, totals);
    else
        assert_int_equal(count_failures(first, last, totals), 0);

    print_message("%" PRId64 " episodes saved and %" PRId64 " seats not; %" PRId64
                  " pawns joined others; %" PRId64 " frames, %" PRId64 " filled; %" PRId64
                  " connections\n",
                  totals->saved, totals->unsaved, totals->shared, totals->frames,
                  totals->filled_frames, totals->connections);
    assert_true(totals->saved > 0 && totals->shared > 0 && totals->filled_frames > 0);
    munmap(totals, sizeof *totals);
}

// In this history an episode ends while both the disk and the workers are stalled.
TEST(rows_that_waited_for_the_disk_do_not_wait_for_images_too)
{
    simulation_run(168, &(SimulationTotals){0});
}

TEST(a_seed_gives_the_same_history_again)
{
    SimulationTotals once = {0}, again = {0};
    simulation_run(5, &once);
    simulation_run(5, &again);
    assert_memory_equal(&once, &again, sizeof once);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_injected_fault_breaks_a_guarantee_to_a_client),
        cmocka_unit_test(rows_that_waited_for_the_disk_do_not_wait_for_images_too),
        cmocka_unit_test(a_seed_gives_the_same_history_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
