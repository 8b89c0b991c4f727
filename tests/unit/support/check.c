#include "tests/unit/support/check.h"

// ONLY_TEST=name runs one test of a program.
__attribute__((constructor)) static void choose_tests(void)
{
    cmocka_set_test_filter(getenv("ONLY_TEST"));
}
