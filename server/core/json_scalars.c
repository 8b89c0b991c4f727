#include "server/core/json_scalars.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define DIGITS 17
#define MANTISSA_BITS 53
// Between these, printf's %.17g has no exponent, and the products below fit 128 bits.
#define DIRECT_MIN 1e-3
#define DIRECT_MAX 1e15

__extension__ typedef unsigned __int128 Wide;

static int append_dump(const char *text, size_t size, void *out)
{
    bytes_append(out, text, size);
    return 0;
}

// Takes over the value.
static void put_with_jansson(Bytes *out, json_t *value)
{
    json_dump_callback(value, append_dump, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
    json_decref(value);
}

// The magnitude is the result times 10 to the power of -decimals, rounded half to even.
static uint64_t significant_digits(double magnitude, int *decimals)
{
    const Wide lowest = UINT64_C(10000000000000000); // of DIGITS digits
    int exponent;
    Wide scaled = (uint64_t)ldexp(frexp(magnitude, &exponent), MANTISSA_BITS);
    int shift = MANTISSA_BITS - exponent;
    for (*decimals = 0; scaled >> shift < lowest; ++*decimals)
        scaled *= 10;
    uint64_t digits = (uint64_t)(scaled >> shift);
    Wide rest = scaled - ((Wide)digits << shift), half = (Wide)1 << (shift - 1);
    return digits + (rest > half || (rest == half && digits % 2 == 1));
}

void json_scalars_put_real(Bytes *out, double value)
{
    double magnitude = fabs(value);
    if (magnitude != 0 && !(magnitude >= DIRECT_MIN && magnitude < DIRECT_MAX)) {
        put_with_jansson(out, json_real(value));
        return;
    }
    int decimals = 1;
    uint64_t digits = magnitude == 0 ? 0 : significant_digits(magnitude, &decimals);
    for (; decimals > 1 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[32], *first = text + sizeof text;
    for (; decimals >= 0 || digits > 0; digits /= 10) {
        *--first = (char)('0' + digits % 10);
        if (--decimals == 0)
            *--first = '.';
    }
    if (signbit(value))
        *--first = '-';
    bytes_append(out, first, (size_t)(text + sizeof text - first));
}

void json_scalars_put_string(Bytes *out, const char *text)
{
    size_t plain = 0;
    while ((uint8_t)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    if (text[plain]) {
        put_with_jansson(out, json_string(text));
        return;
    }
    array_push(out, '"');
    bytes_append(out, text, plain);
    array_push(out, '"');
}
