// Numbers of about 106 bits, each the sum of two doubles, by the methods of Knuth and Dekker. They
// use no fused multiply-add, and need operands far from overflow and underflow.
#pragma once

#include <stddef.h>

typedef struct Wide {
    double high, low; // `high` is the sum, rounded
} Wide;

static inline Wide wide(double x)
{
    return (Wide){x, 0};
}

static inline Wide wide_negate(Wide x)
{
    return (Wide){-x.high, -x.low};
}

// Exact.
static inline Wide wide_sum(double a, double b)
{
    double sum = a + b, from_b = sum - a;
    return (Wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

// Exact if `small` is the smaller.
static inline Wide wide_tidy(double large, double small)
{
    double sum = large + small;
    return (Wide){sum, small - (sum - large)};
}

// Into halves of 26 bits, whose products are exact.
static inline Wide wide_split(double x)
{
    double scaled = x * (0x1p27 + 1), high = scaled - (scaled - x);
    return (Wide){high, x - high};
}

static inline Wide wide_add(Wide a, Wide b)
{
    Wide sum = wide_sum(a.high, b.high);
    return wide_tidy(sum.high, sum.low + (a.low + b.low));
}

static inline Wide wide_sub(Wide a, Wide b)
{
    return wide_add(a, wide_negate(b));
}

static inline Wide wide_mul(Wide a, Wide b)
{
    Wide x = wide_split(a.high), y = wide_split(b.high);
    double product = a.high * b.high;
    double lost = ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low;
    return wide_tidy(product, lost + (a.high * b.low + a.low * b.high));
}

static inline Wide wide_div(Wide a, Wide b)
{
    double quotient = a.high / b.high;
    return wide_tidy(quotient, wide_sub(a, wide_mul(b, wide(quotient))).high / b.high);
}

// terms[0] + terms[1] x + ... All but the first `wide_count` are small enough for plain doubles.
static inline Wide wide_series(Wide x, const Wide *terms, size_t count, size_t wide_count)
{
    Wide sum = {0};
    for (; count > wide_count; count--)
        sum.high = terms[count - 1].high + x.high * sum.high;
    for (; count > 0; count--)
        sum = wide_add(terms[count - 1], wide_mul(x, sum));
    return sum;
}
