#include "server/daemon/metrics.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "build_info.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/render/renderer.h"
#include "server/daemon/status.h"

static void describe(Bytes *text, const char *type, const char *name, const char *help)
{
    bytes_format(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put(Bytes *text, const char *type, const char *name, double value, const char *help)
{
    describe(text, type, name, help);
    bytes_format(text, "%s %.15g\n", name, value);
}

#define GAUGE(text, name, value, help) put(text, "gauge", name, (double)(value), help)
#define COUNTER(text, name, value, help) put(text, "counter", name, (double)(value), help)

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void put_process(Bytes *text, const DaemonView *view)
{
    describe(text, "gauge", "simtrace_build_info", "The versions, as labels.");
    bytes_format(text,
                 "simtrace_build_info{version=\"" BUILD_VERSION "\",revision=\"" BUILD_REVISION
                 "\",sim_version=\"%d\",render_version=\"%d\"} 1\n",
                 SIM_VERSION, RENDER_VERSION);
    size_t memory_bytes = 0;
    struct rusage usage = {0};
    uv_resident_set_memory(&memory_bytes);
    getrusage(RUSAGE_SELF, &usage);
    GAUGE(text, "simtrace_uptime_seconds", (double)(clock_now_ns() - view->started_ns) / NS_PER_S,
          "Time since the daemon started.");
    GAUGE(text, "process_resident_memory_bytes", memory_bytes,
          "The daemon's memory, without its workers.");
    COUNTER(text, "process_cpu_seconds_total",
            seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
            "The daemon's processor time, without its workers.");
    COUNTER(text, "simtrace_log_lines_dropped_total", log_lines_dropped(),
            "Lines that the log's reader had no room for.");
}

static void put_seats(Bytes *text, const Server *server)
{
    GAUGE(text, "simtrace_connections", server->connections.all.count, "Connected clients.");
    GAUGE(text, "simtrace_seats_playing", server->matches.seats_playing, "Running episodes.");
    GAUGE(text, "simtrace_seats_saving",
          server->matches.seats.count - server->matches.seats_playing,
          "Episodes that have ended and are not yet saved.");
    GAUGE(text, "simtrace_seats_away", server->sessions.absent.count,
          "Seats that wait for a lost client.");
    GAUGE(text, "simtrace_seats_max", server->config.max_seats, "The value of --max-seats.");
    GAUGE(text, "simtrace_realtime_worlds", server->matches.realtime.count,
          "Worlds that each tick steps.");
}

static void put_ticks(Bytes *text, const TickClock *tick_clock)
{
    describe(text, "histogram", "simtrace_tick_work_seconds", "The work of each realtime tick.");
    int64_t within = 0;
    for (int i = 0; i < TICK_CLOCK_BUCKETS; i++) {
        within += tick_clock->buckets[i];
        bytes_format(text, "simtrace_tick_work_seconds_bucket{le=\"%g\"} %" PRId64 "\n",
                     TICK_CLOCK_BUCKET_BOUNDS_MS[i] / 1000.0, within);
    }
    bytes_format(text,
                 "simtrace_tick_work_seconds_bucket{le=\"+Inf\"} %" PRId64 "\n"
                 "simtrace_tick_work_seconds_count %" PRId64 "\n"
                 "simtrace_tick_work_seconds_sum %.9f\n",
                 tick_clock->ticks, tick_clock->ticks, (double)tick_clock->work_ns / NS_PER_S);
    COUNTER(text, "simtrace_ticks_skipped_total", tick_clock->skipped,
            "Ticks written off after a stall.");
}

static void put_recording(Bytes *text, const RecordingContext *recording_context,
                          const CapturePool *pool)
{
    const RecordingContextTotals *totals = &recording_context->totals;
    describe(text, "counter", "simtrace_episodes_total", "Finished episodes, by status.");
    bytes_format(text,
                 "simtrace_episodes_total{status=\"complete\"} %" PRId64 "\n"
                 "simtrace_episodes_total{status=\"incomplete\"} %" PRId64 "\n",
                 totals->episodes_complete, totals->episodes_incomplete);
    COUNTER(text, "simtrace_frames_total", totals->frames, "Recorded frames.");
    COUNTER(text, "simtrace_frames_filled_total", totals->filled_frames,
            "Frames whose action came too late.");
    GAUGE(text, "simtrace_rows_queued", recording_context->rows_queued,
          "Rows that wait for the disk.");
    COUNTER(text, "simtrace_images_written_total", totals->captures,
            "Frames whose images were written.");
    COUNTER(text, "simtrace_images_dropped_total", totals->captures_dropped,
            "Frames whose images were dropped.");
    GAUGE(text, "simtrace_images_queued", recording_context->captures_queued,
          "Frames that wait to be drawn.");
    COUNTER(text, "simtrace_worker_restarts_total", pool->restarts,
            "Capture workers that were replaced.");
}

static void put_disk(Bytes *text, const DiskWatch *disk)
{
    GAUGE(text, "simtrace_disk_free_bytes", disk->free_bytes, "Free space on the store's disk.");
    GAUGE(text, "simtrace_disk_min_free_bytes", disk->min_free_bytes,
          "Below this, new episodes are refused.");
}

void metrics_write(void *context, Bytes *text)
{
    const DaemonView *view = context;
    put_process(text, view);
    put_seats(text, view->server);
    put_ticks(text, &view->server->scheduler.tick_clock);
    put_recording(text, &view->server->recording_context, view->capture);
    put_disk(text, view->disk);
}
