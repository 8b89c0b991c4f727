// Streaming statistics (moments, percentiles, histograms) in fixed memory, however many values they
// are given. A zeroed one is empty.
#pragma once

#include <jansson.h>

#include "common/model/rows.h"

typedef struct Moments {
    int64_t count;
    double sum, min, max;
} Moments;

void moments_add(Moments *moments, double value);

// count, sum, mean, min and max.
json_t *moments_json(const Moments *moments);

// Counts values by their first three significant digits, from 1e-6 to 1e12. The first bucket holds
// all that are smaller, and stands for zero.
#define DISTRIBUTION_BUCKETS (1 + 18 * 900)

typedef struct Distribution {
    Moments moments;
    int64_t buckets[DISTRIBUTION_BUCKETS];
} Distribution;

void distribution_add(Distribution *distribution, double value);

// The moments; p50, p95 and p99, by nearest rank and rounded down to three digits; and a
// `histogram` of equal bins up to p99, whose counts are exact.
json_t *distribution_json(const Distribution *distribution);

#define BREAKDOWN_NAMES_MAX 32

// Moments for each of the first names that it meets, and for all others together.
typedef struct Breakdown {
    struct {
        char name[TAG_SIZE];
        Moments moments;
    } named[BREAKDOWN_NAMES_MAX];
    size_t count;
    Moments others;
} Breakdown;

void breakdown_add(Breakdown *breakdown, const char *name, double value);

// `named`, a list of moments that each have a `name`, and `others`.
json_t *breakdown_json(const Breakdown *breakdown);
