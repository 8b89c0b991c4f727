// The earliest and the latest of many times. A zeroed one is empty.
#pragma once

#include <stdint.h>

typedef struct Moment {
    char text[40]; // as it was written, or "" for none
    int64_t seconds, nanoseconds;
} Moment;

typedef struct TimeSpan {
    Moment first, last;
} TimeSpan;

// Passes over any text but a time such as 2026-07-31T13:02:43.221Z. The fraction may have up to
// nine digits or be absent. The zone may be an offset such as +09:00, and is UTC if it is absent.
void time_span_add(TimeSpan *span, const char *text);
