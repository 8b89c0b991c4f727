// PUBG telemetry, plain or gzipped, and the aggregate that is saved from it.
#include "client/pubg/aggregate.h"
#include "client/pubg/aggregate_file.h"
#include "client/pubg/json_stream.h"
#include "tests/fuzz/support/fuzz.h"

// It stands for almost a window of white space, so that a small input reaches the window's edge.
#define PADDING "<pad>"
#define PADDED_MAX_BYTES (8 * JSON_STREAM_WINDOW_BYTES)

static bool read_aggregate(void)
{
    Error error = {0};
    json_t *figures = aggregate_file_figures("a.json", &error);
    json_decref(figures);
    return fuzz_verdict(figures != NULL, &error);
}

static bool read_telemetry(void)
{
    Error error = {0};
    json_t *aggregate = aggregate_of_file("a.json", "it", &(MatchOrigin){"steam", "match"}, &error);
    if (aggregate)
        fuzz_require(json_dump_file(aggregate, "a.json", 0) == 0 && read_aggregate());
    json_decref(aggregate);
    return fuzz_verdict(aggregate != NULL, &error);
}

bool fuzz_one(Span input)
{
    static uint8_t spaces[JSON_STREAM_WINDOW_BYTES - 64];
    memset(spaces, ' ', sizeof spaces);
    Bytes text = fuzz_replace(input, PADDING, (Span){spaces, sizeof spaces});
    fuzz_write("a.json", (Span){text.items, MIN(text.count, PADDED_MAX_BYTES)});
    array_free(&text);
    return aggregate_file_is_one("a.json") ? read_aggregate() : read_telemetry();
}
