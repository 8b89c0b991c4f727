#include "client/dataset/report/statistics.h"

#include "client/util/json_safe.h"

#define SMALLEST 1e-6
#define BUCKETS_PER_DECADE 900 // the digits 100 to 999
#define HISTOGRAM_BINS_MAX 30

// Keeps a value such as 0.003, which binary holds as a shade less, on the right side of an edge.
#define NUDGE (1 + 1e-12)

void moments_add(Moments *moments, double value)
{
    bool is_first = moments->count++ == 0;
    moments->sum += value;
    moments->min = is_first ? value : lesser(moments->min, value);
    moments->max = is_first ? value : greater(moments->max, value);
}

json_t *moments_json(const Moments *moments)
{
    bool any = moments->count > 0;
    return json_pack(
        "{sI so so so so}", "count", (json_int_t)moments->count, "sum", value_number(moments->sum),
        "mean", value_number(any ? moments->sum / (double)moments->count : NAN), "min",
        value_number(any ? moments->min : NAN), "max", value_number(any ? moments->max : NAN));
}

// Distributions

static int bucket_of(double value)
{
    double digits = value * NUDGE / SMALLEST * 100;
    if (digits < 100)
        return 0;
    int first = 1;
    for (; digits >= 1000 && first < DISTRIBUTION_BUCKETS; digits /= 10)
        first += BUCKETS_PER_DECADE;
    return first < DISTRIBUTION_BUCKETS ? first + (int)digits - 100 : DISTRIBUTION_BUCKETS - 1;
}

// `digits` in the last place that the bucket tells apart. Dividing, unlike multiplying by a
// negative power, gives the double that is nearest to the decimal.
static double in_units_of_bucket(int bucket, int digits)
{
    int exponent = (bucket - 1) / BUCKETS_PER_DECADE - 8;
    return exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent);
}

static double bucket_floor(int bucket)
{
    return bucket == 0 ? 0 : in_units_of_bucket(bucket, 100 + (bucket - 1) % BUCKETS_PER_DECADE);
}

void distribution_add(Distribution *distribution, double value)
{
    moments_add(&distribution->moments, value);
    distribution->buckets[bucket_of(value)]++;
}

static int bucket_at_percentile(const Distribution *distribution, int percent)
{
    int64_t rank = (distribution->moments.count * percent + 99) / 100;
    int bucket = 0;
    while ((rank -= distribution->buckets[bucket]) > 0)
        bucket++;
    return bucket;
}

static json_t *percentile_json(const Distribution *distribution, int percent)
{
    if (distribution->moments.count == 0)
        return json_null();
    double floor_value = bucket_floor(bucket_at_percentile(distribution, percent));
    return json_real(greater(floor_value, distribution->moments.min));
}

static int bin_of(int bucket, double width)
{
    return (int)(bucket_floor(bucket) * NUDGE / width);
}

// A whole number of the widest bucket, so that no bucket lies across two bins.
static double choose_bin_width(int first, int last)
{
    static const int STEPS[] = {1, 2, 5, 10, 20, 50};
    double width = 0;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        width = in_units_of_bucket(last, STEPS[i]);
        if (bin_of(last, width) - bin_of(first, width) < HISTOGRAM_BINS_MAX)
            break;
    }
    return width;
}

// It stops at p99, because one stall would squeeze every other frame time into the first bin.
static json_t *histogram_json(const Distribution *distribution)
{
    if (distribution->moments.count == 0)
        return json_null();
    int first = bucket_of(distribution->moments.min), last = bucket_at_percentile(distribution, 99);
    double width = choose_bin_width(first, last);
    int first_bin = bin_of(first, width), last_bin = bin_of(last, width);

    json_t *counts = json_array();
    int64_t above = distribution->moments.count;
    for (int bin = first_bin, bucket = first; bin <= last_bin; bin++) {
        int64_t count = 0;
        while (bucket < DISTRIBUTION_BUCKETS && bin_of(bucket, width) == bin)
            count += distribution->buckets[bucket++];
        json_array_append_new(counts, json_integer(count));
        above -= count;
    }
    return json_pack("{sf sf so sI}", "from", first_bin * width, "width", width, "counts", counts,
                     "above", (json_int_t)above);
}

json_t *distribution_json(const Distribution *distribution)
{
    json_t *object = moments_json(&distribution->moments);
    json_object_set_new(object, "p50", percentile_json(distribution, 50));
    json_object_set_new(object, "p95", percentile_json(distribution, 95));
    json_object_set_new(object, "p99", percentile_json(distribution, 99));
    json_object_set_new(object, "histogram", histogram_json(distribution));
    return object;
}

// Breakdowns

static Moments *moments_for(Breakdown *breakdown, const char *name)
{
    for (size_t i = 0; i < breakdown->count; i++)
        if (text_equal(breakdown->named[i].name, name))
            return &breakdown->named[i].moments;
    if (breakdown->count == BREAKDOWN_NAMES_MAX)
        return &breakdown->others;
    TEXT_COPY(breakdown->named[breakdown->count].name, name);
    return &breakdown->named[breakdown->count++].moments;
}

void breakdown_add(Breakdown *breakdown, const char *name, double value)
{
    moments_add(moments_for(breakdown, name), value);
}

json_t *breakdown_json(const Breakdown *breakdown)
{
    json_t *named = json_array();
    for (size_t i = 0; i < breakdown->count; i++) {
        json_t *entry = json_pack("{so}", "name", value_text(breakdown->named[i].name));
        json_object_update_new(entry, moments_json(&breakdown->named[i].moments));
        json_array_append_new(named, entry);
    }
    return json_pack("{so so}", "named", named, "others", moments_json(&breakdown->others));
}
