// The sandbox's maths, against the C library's in long double.
#include <float.h>

#include "common/base/random.h"
#include "common/script/sandbox/portable_maths.h"
#include "tests/unit/support/sandboxed.h"

static void check(const char *name, double x, double y, double actual, long double exact)
{
    double rounded = (double)exact;
    bool is_right;
    if (isnan(rounded))
        is_right = isnan(actual);
    else if (exact == 0 || isinf(rounded))
        is_right = actual == rounded && !signbit(actual) == !signbit(rounded);
    else
        is_right =
            fabsl(actual - exact) < 0.8L * (nextafter(fabs(rounded), INFINITY) - fabs(rounded)) ||
            actual == rounded;
    require(is_right, "%s(%a, %a) is %a, not %La", name, x, y, actual, exact);
}

static void check_all(double x, double y)
{
    check("sin", x, 0, portable_sin(x), sinl(x));
    check("cos", x, 0, portable_cos(x), cosl(x));
    check("tan", x, 0, portable_tan(x), tanl(x));
    check("asin", x, 0, portable_asin(x), asinl(x));
    check("acos", x, 0, portable_acos(x), acosl(x));
    check("exp", x, 0, portable_exp(x), expl(x));
    check("log", x, 0, portable_log(x), logl(x));
    check("log", x, y, portable_log_base(x, y), logl(x) / logl(y));
    check("atan2", x, y, portable_atan2(x, y), atan2l(x, y));
    check("pow", x, y, portable_pow(x, y), powl(x, y));
}

static double any_number(Random *random)
{
    static const double WIDEST_EXPONENTS[] = {1, 1, 4, 10, 60, 1080};
    double widest = WIDEST_EXPONENTS[random_next(random) % COUNT_OF(WIDEST_EXPONENTS)];
    int exponent = (int)random_between(random, -widest, widest);
    double number = ldexp(random_between(random, -1, 1), exponent);
    return random_chance(random, 0.1)   ? floor(number)
           : random_chance(random, 0.1) ? 1 + number
                                        : number;
}

TEST(every_function_is_within_an_ulp)
{
    Random random = random_seeded(3, 0);
    for (int trial = 0; trial < 50000; trial++) {
        double x = any_number(&random);
        check_all(x, any_number(&random));
        // Powers that use the whole range of exponents magnify the logarithm's error most.
        x = random_between(&random, 0.5, 2);
        double y = random_between(&random, -700, 700) / log(x);
        check("pow", x, y, portable_pow(x, y), powl(x, y));
    }
}

TEST(special_values_follow_the_c_standard)
{
    // The last is the double that comes closest to a multiple of a quarter turn.
    static const double VALUES[] = {
        0,       0.5,     1,      2,   3,      M_PI,     M_PI_2, DBL_TRUE_MIN,
        DBL_MIN, DBL_MAX, 709.78, 745, 0x1p53, INFINITY, NAN,    0x1.6ac5b262ca1ffp+849};
    for (size_t i = 0; i < 2 * COUNT_OF(VALUES); i++)
        for (size_t j = 0; j < 2 * COUNT_OF(VALUES); j++)
            check_all(i % 2 ? -VALUES[i / 2] : VALUES[i / 2],
                      j % 2 ? -VALUES[j / 2] : VALUES[j / 2]);
}

TEST(results_are_exact_where_people_expect_it)
{
    assert_gives("for n = -64, 64 do\n"
                 "  assert(10^n == tonumber('1e' .. n) and math.log(10^n, 10) == n, n) end\n"
                 "for n = -1074, 1023 do\n"
                 "  assert(2^n == tonumber('0x1p' .. n) and math.log(2^n, 2) == n, n) end\n"
                 "return 4^0.5 == 2, 81^0.25 == 3, 4^1.5 == 8, (-2)^3 == -8, 1e5^3 == 1e15,\n"
                 "  math.log(243, 3) == 5, math.exp(0) == 1, math.log(math.exp(1)) == 1,\n"
                 "  math.cos(math.pi) == -1, math.atan(1) * 4 == math.pi, math.acos(-1) == math.pi",
                 "true true true true true true true true true true true");
}

// glibc rounds this tie the other way.
TEST(the_power_operator_is_ours)
{
    assert_gives("local ten = tonumber('10') return ten^23 == 1e23, 10^23 == 1e23", "true true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_is_within_an_ulp),
        cmocka_unit_test(special_values_follow_the_c_standard),
        cmocka_unit_test(results_are_exact_where_people_expect_it),
        cmocka_unit_test(the_power_operator_is_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
