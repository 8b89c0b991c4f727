#include "server/core/tick_clock.h"

#include "common/base/clock.h"
#include "common/scene/snapshot.h"

// After a stall the clock catches up gradually. Ticks in a burst would leave clients no time to
// answer, and fill their frames.
#define SPACING_MIN_NS (22 * NS_PER_MS)
// Further behind than this, the lost time is skipped.
#define BEHIND_MAX_NS NS_PER_S

void tick_clock_set_running(TickClock *tick_clock, bool running, int64_t now_ns)
{
    if (running && !tick_clock->running) {
        tick_clock->origin_ns = now_ns;
        tick_clock->periods = 1;
        tick_clock->run_ticks = 0;
    }
    tick_clock->running = running;
}

// Counting from the origin, and not from the previous tick, keeps small delays from adding up.
static int64_t nominal_due_ns(const TickClock *tick_clock)
{
    return tick_clock->origin_ns + tick_clock->periods / FRAMES_PER_SECOND * NS_PER_S +
           tick_clock->periods % FRAMES_PER_SECOND * NS_PER_S / FRAMES_PER_SECOND;
}

static int64_t start_of_tick_ns(const TickClock *tick_clock, int64_t tick)
{
    return tick_clock->history[tick % TICK_CLOCK_HISTORY].started_ns;
}

int64_t tick_clock_due_ns(const TickClock *tick_clock)
{
    if (!tick_clock->running)
        return INT64_MAX;
    if (tick_clock->run_ticks == 0)
        return nominal_due_ns(tick_clock);
    return MAX(nominal_due_ns(tick_clock),
               start_of_tick_ns(tick_clock, tick_clock->run_ticks - 1) + SPACING_MIN_NS);
}

static void count_work(TickClock *tick_clock, int64_t work_ns)
{
    tick_clock->work_ns += work_ns;
    for (int i = 0; i < TICK_CLOCK_BUCKETS; i++) {
        if (work_ns <= TICK_CLOCK_BUCKET_BOUNDS_MS[i] * NS_PER_MS) {
            tick_clock->buckets[i]++;
            return;
        }
    }
}

void tick_clock_record_tick(TickClock *tick_clock, int64_t started_ns, int64_t finished_ns)
{
    int64_t behind_ns = started_ns - nominal_due_ns(tick_clock);
    if (behind_ns > BEHIND_MAX_NS) {
        tick_clock->skipped += behind_ns * FRAMES_PER_SECOND / NS_PER_S;
        tick_clock->origin_ns = started_ns;
        tick_clock->periods = 0;
    }
    tick_clock->history[tick_clock->run_ticks % TICK_CLOCK_HISTORY].started_ns = started_ns;
    tick_clock->history[tick_clock->run_ticks % TICK_CLOCK_HISTORY].work_ns =
        finished_ns - started_ns;
    count_work(tick_clock, finished_ns - started_ns);
    tick_clock->periods++;
    tick_clock->ticks++;
    tick_clock->run_ticks++;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

TickSummary tick_clock_summary(const TickClock *tick_clock)
{
    int64_t count = MIN(tick_clock->run_ticks, TICK_CLOCK_HISTORY);
    if (count < 2)
        return (TickSummary){0};
    double work_ms[TICK_CLOCK_HISTORY];
    for (int64_t i = 0; i < count; i++)
        work_ms[i] = (double)tick_clock->history[i].work_ns / NS_PER_MS;
    qsort(work_ms, (size_t)count, sizeof *work_ms, compare_doubles);
    int64_t span_ns = start_of_tick_ns(tick_clock, tick_clock->run_ticks - 1) -
                      start_of_tick_ns(tick_clock, tick_clock->run_ticks - count);
    return (TickSummary){(double)(count - 1) * NS_PER_S / (double)span_ns, work_ms[count / 2],
                         work_ms[count * 99 / 100], work_ms[count - 1]};
}
