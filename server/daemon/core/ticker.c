#include "server/daemon/core/ticker.h"

#include "common/base/clock.h"
#include "common/scene/snapshot.h"

// After a stall the beat is regained gradually. Ticks in a burst would leave clients no time to
// answer, and fill their frames.
#define SPACING_MIN_NS (22 * NS_PER_MS)
// Further behind than this, the lost time is written off.
#define BEHIND_MAX_NS NS_PER_S

void ticker_set_running(Ticker *ticker, bool running, int64_t now_ns)
{
    if (running && !ticker->running) {
        ticker->origin_ns = now_ns;
        ticker->beats = 1;
        ticker->run_ticks = 0;
    }
    ticker->running = running;
}

// Counting from the origin, and not from the previous tick, keeps small delays from adding up.
static int64_t beat_ns(const Ticker *ticker)
{
    return ticker->origin_ns + ticker->beats / FRAMES_PER_SECOND * NS_PER_S +
           ticker->beats % FRAMES_PER_SECOND * NS_PER_S / FRAMES_PER_SECOND;
}

static int64_t start_of_tick_ns(const Ticker *ticker, int64_t tick)
{
    return ticker->history[tick % TICKER_HISTORY].started_ns;
}

int64_t ticker_due_ns(const Ticker *ticker)
{
    if (!ticker->running)
        return INT64_MAX;
    if (ticker->run_ticks == 0)
        return beat_ns(ticker);
    return MAX(beat_ns(ticker), start_of_tick_ns(ticker, ticker->run_ticks - 1) + SPACING_MIN_NS);
}

static void count_work(Ticker *ticker, int64_t work_ns)
{
    ticker->work_ns += work_ns;
    for (int i = 0; i < TICKER_BUCKETS; i++) {
        if (work_ns <= TICKER_BUCKET_TOPS_MS[i] * NS_PER_MS) {
            ticker->buckets[i]++;
            return;
        }
    }
}

void ticker_record_tick(Ticker *ticker, int64_t started_ns, int64_t finished_ns)
{
    int64_t behind_ns = started_ns - beat_ns(ticker);
    if (behind_ns > BEHIND_MAX_NS) {
        ticker->skipped += behind_ns * FRAMES_PER_SECOND / NS_PER_S;
        ticker->origin_ns = started_ns;
        ticker->beats = 0;
    }
    ticker->history[ticker->run_ticks % TICKER_HISTORY].started_ns = started_ns;
    ticker->history[ticker->run_ticks % TICKER_HISTORY].work_ns = finished_ns - started_ns;
    count_work(ticker, finished_ns - started_ns);
    ticker->beats++;
    ticker->ticks++;
    ticker->run_ticks++;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

TickSummary ticker_summary(const Ticker *ticker)
{
    int64_t count = MIN(ticker->run_ticks, TICKER_HISTORY);
    if (count < 2)
        return (TickSummary){0};
    double work_ms[TICKER_HISTORY];
    for (int64_t i = 0; i < count; i++)
        work_ms[i] = (double)ticker->history[i].work_ns / NS_PER_MS;
    qsort(work_ms, (size_t)count, sizeof *work_ms, compare_doubles);
    int64_t span_ns = start_of_tick_ns(ticker, ticker->run_ticks - 1) -
                      start_of_tick_ns(ticker, ticker->run_ticks - count);
    return (TickSummary){(double)(count - 1) * NS_PER_S / (double)span_ns, work_ms[count / 2],
                         work_ms[count * 99 / 100], work_ms[count - 1]};
}
