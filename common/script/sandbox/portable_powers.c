#include <math.h>

#include "common/base/memory.h"
#include "common/script/sandbox/double_double.h"
#include "common/script/sandbox/portable_maths.h"

static const DoubleDouble LOG_OF_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

// e^x = 2^n e^r, where r is at most half of log 2.
static double exp_of_wide(DoubleDouble x)
{
    static const DoubleDouble TERMS[] = {
        {1},
        {1},
        {0.5},
        {1.0 / 6, 0x1.5555555555555p-57},
        {1.0 / 24},
        {1.0 / 120},
        {1.0 / 720},
        {1.0 / 5040},
        {1.0 / 40320},
        {1.0 / 362880},
        {1.0 / 3628800},
        {1.0 / 39916800},
        {1.0 / 479001600},
        {1.0 / 6227020800},
        {1.0 / 87178291200},
        {1.0 / 1307674368000},
    };
    if (fabs(x.high) > 800)
        return x.high > 0 ? INFINITY : 0;
    double n = floor(x.high * M_LOG2E + 0.5);
    DoubleDouble r = dd_sub(x, dd_mul(LOG_OF_2, wide(n)));
    return ldexp(dd_series(r, TERMS, COUNT_OF(TERMS), 4).high, (int)n);
}

double portable_exp(double x)
{
    return isnan(x) ? NAN : exp_of_wide(wide(x));
}

// For x = 2^n m with m near 1, log m = 2 (s + s^3/3 + s^5/5 + ...), where s = (m - 1) / (m + 1).
static DoubleDouble wide_log(double x)
{
    static const DoubleDouble TERMS[] = {
        {2},
        {2.0 / 3, 0x1.5555555555555p-55},
        {2.0 / 5, -0x1.999999999999ap-56},
        {2.0 / 7},
        {2.0 / 9},
        {2.0 / 11},
        {2.0 / 13},
        {2.0 / 15},
        {2.0 / 17},
        {2.0 / 19},
        {2.0 / 21},
        {2.0 / 23},
        {2.0 / 25},
        {2.0 / 27},
    };
    int n;
    double m = frexp(x, &n);
    if (m < M_SQRT1_2) {
        m *= 2;
        n--;
    }
    DoubleDouble s = dd_div(wide(m - 1), dd_sum(m, 1));
    DoubleDouble log_of_m = dd_mul(s, dd_series(dd_mul(s, s), TERMS, COUNT_OF(TERMS), 3));
    return dd_add(dd_mul(LOG_OF_2, wide(n)), log_of_m);
}

static bool is_positive_and_finite(double x)
{
    return x > 0 && x < INFINITY;
}

double portable_log(double x)
{
    if (is_positive_and_finite(x))
        return wide_log(x).high;
    return x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
}

double portable_log_base(double x, double base)
{
    if (is_positive_and_finite(x) && is_positive_and_finite(base) && base != 1)
        return dd_div(wide_log(x), wide_log(base)).high;
    return portable_log(x) / portable_log(base);
}

// By squaring, which is quicker than logarithms and also rounds ties, such as 10^23, correctly.
static double small_whole_power(double x, int y)
{
    DoubleDouble result = wide(1), square = wide(x);
    for (int bits = abs(y); bits > 0; bits /= 2) {
        if (bits % 2)
            result = dd_mul(result, square);
        if (bits > 1)
            square = dd_mul(square, square);
    }
    return y > 0 ? result.high : dd_div(wide(1), result).high;
}

static double power_of_magnitude(double x, double y)
{
    if (x == 1)
        return 1;
    if (!is_positive_and_finite(x) || fabs(y) > 0x1p64)
        return (x > 1) == (y > 0) ? INFINITY : 0;
    if (y == 0.5)
        return sqrt(x);
    if (y == floor(y) && fabs(y) <= 64 && x > 0x1p-12 && x < 0x1p12)
        return small_whole_power(x, (int)y);
    return exp_of_wide(dd_mul(wide_log(x), wide(y)));
}

double portable_pow(double x, double y)
{
    if (x == 1 || y == 0)
        return 1;
    bool is_whole = y == floor(y), is_odd = is_whole && y / 2 != floor(y / 2);
    if (isnan(x) || isnan(y) || (is_positive_and_finite(-x) && !is_whole))
        return NAN;
    double magnitude = power_of_magnitude(fabs(x), y);
    return signbit(x) && is_odd ? -magnitude : magnitude;
}
