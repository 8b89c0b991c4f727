// The earliest and the latest of many times. A zeroed one is empty.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Moment {
    bool is_known;
    int64_t seconds; // since 1970
    int nanoseconds;
    int fraction_digits; // as many as it was written with
} Moment;

typedef struct TimeSpan {
    Moment first, last;
} TimeSpan;

// Returns false for any text but a time such as 2026-07-31T13:02:43.221Z. The fraction may have up
// to nine digits or be absent. The zone may be an offset such as +09:00, and is UTC if it is
// absent.
bool time_span_add(TimeSpan *span, const char *text);

// In that form and in UTC, or null.
json_t *moment_json(Moment moment);
