// Double-double arithmetic: numbers of about 106 bits, each the sum of two doubles, by the methods
// of Knuth and Dekker. They use no fused multiply-add, and need operands far from overflow and
// underflow.
#pragma once

#include <stddef.h>

typedef struct DoubleDouble {
    double high, low; // `high` is the sum, rounded
} DoubleDouble;

static inline DoubleDouble wide(double x)
{
    return (DoubleDouble){x, 0};
}

static inline DoubleDouble dd_negate(DoubleDouble x)
{
    return (DoubleDouble){-x.high, -x.low};
}

// Exact.
static inline DoubleDouble dd_sum(double a, double b)
{
    double sum = a + b, from_b = sum - a;
    return (DoubleDouble){sum, (a - (sum - from_b)) + (b - from_b)};
}

// Exact if `small` is the smaller.
static inline DoubleDouble dd_normalize(double large, double small)
{
    double sum = large + small;
    return (DoubleDouble){sum, small - (sum - large)};
}

// Into halves of 26 bits, whose products are exact.
static inline DoubleDouble dd_split(double x)
{
    double scaled = x * (0x1p27 + 1), high = scaled - (scaled - x);
    return (DoubleDouble){high, x - high};
}

static inline DoubleDouble dd_add(DoubleDouble a, DoubleDouble b)
{
    DoubleDouble sum = dd_sum(a.high, b.high);
    return dd_normalize(sum.high, sum.low + (a.low + b.low));
}

static inline DoubleDouble dd_sub(DoubleDouble a, DoubleDouble b)
{
    return dd_add(a, dd_negate(b));
}

static inline DoubleDouble dd_mul(DoubleDouble a, DoubleDouble b)
{
    DoubleDouble x = dd_split(a.high), y = dd_split(b.high);
    double product = a.high * b.high;
    double lost = ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low;
    return dd_normalize(product, lost + (a.high * b.low + a.low * b.high));
}

static inline DoubleDouble dd_div(DoubleDouble a, DoubleDouble b)
{
    double quotient = a.high / b.high;
    return dd_normalize(quotient, dd_sub(a, dd_mul(b, wide(quotient))).high / b.high);
}

// terms[0] + terms[1] x + ... All but the first `wide_count` are small enough for plain doubles.
static inline DoubleDouble dd_series(DoubleDouble x, const DoubleDouble *terms, size_t count,
                                     size_t wide_count)
{
    DoubleDouble sum = {0};
    for (; count > wide_count; count--)
        sum.high = terms[count - 1].high + x.high * sum.high;
    for (; count > 0; count--)
        sum = dd_add(terms[count - 1], dd_mul(x, sum));
    return sum;
}
