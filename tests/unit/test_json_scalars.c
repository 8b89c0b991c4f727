// Events' numbers and strings are written as printf and Jansson write them.
#include <math.h>
#include <stdio.h>

#include "common/base/hash.h"
#include "server/core/json_scalars.h"
#include "tests/unit/support/check.h"

static void assert_written(Bytes *written, const char *expected)
{
    array_push(written, 0);
    assert_string_equal((const char *)written->items, expected);
    array_free(written);
}

static void check_real(double value)
{
    char digits[40], expected[48];
    snprintf(digits, sizeof digits, "%.17g", value);
    snprintf(expected, sizeof expected, "%s%s", digits, strchr(digits, '.') ? "" : ".0");
    Bytes written = {0};
    json_scalars_put_real(&written, value);
    assert_written(&written, expected);
}

static void reals_have_the_digits_of_printf(void **state)
{
    (void)state;
    check_real(0.0);
    check_real(-0.0);
    for (int power = -3; power <= 15; power++) {
        double round = pow(10, power);
        check_real(round);
        check_real(nextafter(round, INFINITY));
        check_real(power > -3 ? nextafter(round, 0) : -round);
    }
    // Short mantissas give ties, which round to even.
    for (uint64_t i = 0; i < 100000; i++) {
        uint64_t bits = hash_bytes(&i, sizeof i, 0);
        double fraction = ldexp((double)(bits >> 12 >> i % 52 << i % 52), -52);
        check_real(ldexp(bits & 1 ? 1 + fraction : -1 - fraction, (int)(bits >> 1 & 63) % 58 - 9));
    }
}

static void a_tiny_real_has_an_exponent(void **state)
{
    (void)state;
    Bytes written = {0};
    json_scalars_put_real(&written, 0x1p-20);
    assert_written(&written, "9.5367431640625e-7");
}

static void strings_are_escaped(void **state)
{
    (void)state;
    const char *const CASES[][2] = {
        {"", "\"\""}, {"é/x", "\"é/x\""}, {"a\"b", "\"a\\\"b\""}, {"\\\n", "\"\\\\\\n\""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Bytes written = {0};
        json_scalars_put_string(&written, CASES[i][0]);
        assert_written(&written, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_have_the_digits_of_printf),
        cmocka_unit_test(a_tiny_real_has_an_exponent),
        cmocka_unit_test(strings_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
