#include <math.h>
#include <stdint.h>

#include "common/base/memory.h"
#include "common/script/sandbox/double_double.h"
#include "common/script/sandbox/portable_maths.h"

// Below this, an angle, its sine and its tangent round to the same double.
#define TINY 0x1p-28

typedef unsigned __int128 Uint128;

static const DoubleDouble QUARTER_TURN = {M_PI_2, 0x1.1a62633145c07p-54};

// An angle as whole quarter turns and a rest of at most half of one.
typedef struct Angle {
    unsigned quarters;
    DoubleDouble rest;
} Angle;

// The 64 bits of 2/pi from the one worth 2^-first on.
static uint64_t bits_of_2_over_pi(int first)
{
    static const uint64_t WORDS[] = {
        0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
        0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
        0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
        0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
    };
    int word = (first + 63) / 64, shift = (first + 63) % 64;
    return (uint64_t)(((Uint128)WORDS[word] << 64 | WORDS[word + 1]) >> (64 - shift));
}

// Payne and Hanek's method: multiply by only those bits of 2/pi that give less than a whole turn.
static Angle reduce(double magnitude)
{
    if (magnitude <= M_PI_4)
        return (Angle){0, wide(magnitude)};
    int exponent;
    Uint128 mantissa = (uint64_t)(frexp(magnitude, &exponent) * 0x1p53);
    int first = exponent - 54;
    Uint128 turn = (mantissa * bits_of_2_over_pi(first) << 64) +
                   mantissa * bits_of_2_over_pi(first + 64) +
                   (mantissa * bits_of_2_over_pi(first + 128) >> 64);
    Uint128 fraction = turn << 2;
    bool is_rounded_up = fraction >> 127;
    if (is_rounded_up)
        fraction = -fraction;
    DoubleDouble rest = {0};
    for (int part = 0; part < 3; part++) {
        static const double WORTH[] = {0x1p-128, 0x1p-80, 0x1p-32};
        uint64_t bits = (uint64_t)(fraction >> (48 * part)) & 0xffffffffffff;
        rest = dd_add(rest, wide((double)bits * WORTH[part]));
    }
    rest = dd_mul(rest, QUARTER_TURN);
    return (Angle){(unsigned)(turn >> 126) + is_rounded_up, is_rounded_up ? dd_negate(rest) : rest};
}

// Of the angle plus that many quarter turns.
static DoubleDouble sine(Angle angle, unsigned more_quarters)
{
    static const DoubleDouble ODD_TERMS[] = {
        {1},
        {1.0 / 6, 0x1.5555555555555p-57},
        {1.0 / 120},
        {1.0 / 5040},
        {1.0 / 362880},
        {1.0 / 39916800},
        {1.0 / 6227020800},
        {1.0 / 1307674368000},
        {1.0 / 355687428096000},
        {1.0 / 121645100408832000.0},
    };
    static const DoubleDouble EVEN_TERMS[] = {
        {1},
        {0.5},
        {1.0 / 24},
        {1.0 / 720},
        {1.0 / 40320},
        {1.0 / 3628800},
        {1.0 / 479001600},
        {1.0 / 87178291200},
        {1.0 / 20922789888000},
        {1.0 / 6402373705728000},
    };
    unsigned quarters = angle.quarters + more_quarters;
    DoubleDouble x = dd_negate(dd_mul(angle.rest, angle.rest));
    DoubleDouble result = quarters % 2
                              ? dd_series(x, EVEN_TERMS, COUNT_OF(EVEN_TERMS), 2)
                              : dd_mul(angle.rest, dd_series(x, ODD_TERMS, COUNT_OF(ODD_TERMS), 2));
    return quarters % 4 < 2 ? result : dd_negate(result);
}

double portable_sin(double x)
{
    if (!isfinite(x))
        return NAN;
    return fabs(x) < TINY ? x : sine(reduce(fabs(x)), x < 0 ? 2 : 0).high;
}

double portable_cos(double x)
{
    return isfinite(x) ? sine(reduce(fabs(x)), 1).high : NAN;
}

double portable_tan(double x)
{
    if (!isfinite(x))
        return NAN;
    Angle angle = reduce(fabs(x));
    return fabs(x) < TINY ? x : dd_div(sine(angle, x < 0 ? 2 : 0), sine(angle, 1)).high;
}

// For a slope from 0 to 1: the known angle of the nearest quarter, and a series for the difference.
static DoubleDouble angle_of_slope(DoubleDouble slope)
{
    static const DoubleDouble KNOWN[] = {
        {0, 0},
        {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
        {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
        {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
        {M_PI_4, 0x1.1a62633145c07p-55},
    };
    static const DoubleDouble TERMS[] = {{1},        {1.0 / 3},  {1.0 / 5},  {1.0 / 7},
                                         {1.0 / 9},  {1.0 / 11}, {1.0 / 13}, {1.0 / 15},
                                         {1.0 / 17}, {1.0 / 19}};
    int quarters = (int)(slope.high * 4 + 0.5);
    DoubleDouble near = wide(quarters / 4.0);
    DoubleDouble rest = dd_div(dd_sub(slope, near), dd_add(wide(1), dd_mul(slope, near)));
    DoubleDouble series = dd_series(wide(-rest.high * rest.high), TERMS, COUNT_OF(TERMS), 1);
    return dd_add(KNOWN[quarters], dd_mul(rest, series));
}

// From 0 to pi, of a point whose distances from the axes are not both zero.
static double angle_of_point(DoubleDouble across, DoubleDouble along, bool is_behind)
{
    DoubleDouble angle = across.high <= along.high
                             ? angle_of_slope(dd_div(across, along))
                             : dd_sub(QUARTER_TURN, angle_of_slope(dd_div(along, across)));
    return is_behind ? dd_sub(dd_add(QUARTER_TURN, QUARTER_TURN), angle).high : angle.high;
}

double portable_atan2(double y, double x)
{
    if (isnan(x) || isnan(y))
        return NAN;
    double across = fabs(y), along = fabs(x);
    if (isinf(x) || isinf(y)) {
        across = isinf(y) ? 1 : 0;
        along = isinf(x) ? 1 : 0;
    }
    if (across == 0)
        return copysign(signbit(x) ? M_PI : 0, y);
    if (x > 0 && across / along < TINY)
        return copysign(across / along, y);
    int exponent;
    frexp(MAX(across, along), &exponent);
    across = ldexp(across, -exponent);
    along = ldexp(along, -exponent);
    return copysign(angle_of_point(wide(across), wide(along), x < 0), y);
}

// The square root of 1 - x^2.
static DoubleDouble other_side(double x)
{
    DoubleDouble square = dd_mul(dd_sum(1, x), dd_sum(1, -x)), root = wide(sqrt(square.high));
    if (root.high == 0)
        return root;
    return dd_normalize(root.high, dd_sub(square, dd_mul(root, root)).high / (2 * root.high));
}

double portable_asin(double x)
{
    if (!(fabs(x) <= 1))
        return NAN;
    return fabs(x) < TINY ? x : copysign(angle_of_point(wide(fabs(x)), other_side(x), false), x);
}

double portable_acos(double x)
{
    return fabs(x) <= 1 ? angle_of_point(other_side(x), wide(fabs(x)), x < 0) : NAN;
}
