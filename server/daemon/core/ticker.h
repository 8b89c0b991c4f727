// The 30 Hz beat of the realtime worlds, and a record of how well it is kept.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TICKER_HISTORY 300

#define TICKER_BUCKETS 8
static const int TICKER_BUCKET_TOPS_MS[TICKER_BUCKETS] = {1, 2, 5, 10, 20, 33, 100, 1000};

// A zeroed one is stopped.
typedef struct Ticker {
    bool running;
    int64_t origin_ns, beats; // the next tick is due `beats` thirtieths of a second after origin_ns
    int64_t ticks, skipped;
    int64_t work_ns, buckets[TICKER_BUCKETS]; // of all ticks: their work, and a count by its length
    int64_t run_ticks;                        // since it last started
    struct {
        int64_t started_ns, work_ns;
    } history[TICKER_HISTORY];
} Ticker;

// Over the latest TICKER_HISTORY ticks.
typedef struct TickSummary {
    double rate_hz;
    double work_p50_ms, work_p99_ms, work_max_ms;
} TickSummary;

void ticker_set_running(Ticker *ticker, bool running, int64_t now_ns);

// INT64_MAX while it is stopped.
int64_t ticker_due_ns(const Ticker *ticker);

void ticker_record_tick(Ticker *ticker, int64_t started_ns, int64_t finished_ns);

TickSummary ticker_summary(const Ticker *ticker);
