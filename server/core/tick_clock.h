// The fixed 30 Hz timestep of the realtime worlds, with statistics of its rate and work.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TICK_CLOCK_HISTORY 300

#define TICK_CLOCK_BUCKETS 8
static const int TICK_CLOCK_BUCKET_BOUNDS_MS[TICK_CLOCK_BUCKETS] = {1, 2, 5, 10, 20, 33, 100, 1000};

// A zeroed one is stopped.
typedef struct TickClock {
    bool running;
    int64_t origin_ns,
        periods; // the next tick is due `periods` thirtieths of a second after origin_ns
    int64_t ticks, skipped;
    int64_t work_ns,
        buckets[TICK_CLOCK_BUCKETS]; // of all ticks: their work, and a count by its length
    int64_t run_ticks;               // since it last started
    struct {
        int64_t started_ns, work_ns;
    } history[TICK_CLOCK_HISTORY];
} TickClock;

// Over the latest TICK_CLOCK_HISTORY ticks.
typedef struct TickSummary {
    double rate_hz;
    double work_p50_ms, work_p99_ms, work_max_ms;
} TickSummary;

void tick_clock_set_running(TickClock *tick_clock, bool running, int64_t now_ns);

// INT64_MAX while it is stopped.
int64_t tick_clock_due_ns(const TickClock *tick_clock);

void tick_clock_record_tick(TickClock *tick_clock, int64_t started_ns, int64_t finished_ns);

TickSummary tick_clock_summary(const TickClock *tick_clock);
