#include "server/daemon/status.h"

#include <unistd.h>

#include "build_info.h"
#include "common/base/clock.h"
#include "common/base/malloc_tuning.h"

static json_t *defaults_of(const ServerConfig *config)
{
    return json_pack("{ss ss si si si sf}", "scenario", config->scenario->name, "tag", config->tag,
                     "width", config->capture.width, "height", config->capture.height,
                     "capture_every", config->capture.every, "fov_deg",
                     camera_or(config->camera, CAMERA_DEFAULT).fov_deg);
}

static json_t *seats_of(const Server *server)
{
    return json_pack(
        "{sI sI sI si}", "playing", (json_int_t)server->matches.seats_playing, "saving",
        (json_int_t)(server->matches.seats.count - server->matches.seats_playing), "away",
        (json_int_t)server->sessions.absent.count, "max", server->config.max_seats);
}

static json_t *ticks_of(const Server *server)
{
    TickSummary summary = tick_clock_summary(&server->scheduler.tick_clock);
    return json_pack("{sI sI sI sf sf sf sf}", "worlds", (json_int_t)server->matches.realtime.count,
                     "count", (json_int_t)server->scheduler.tick_clock.ticks, "skipped",
                     (json_int_t)server->scheduler.tick_clock.skipped, "rate_hz", summary.rate_hz,
                     "work_p50_ms", summary.work_p50_ms, "work_p99_ms", summary.work_p99_ms,
                     "work_max_ms", summary.work_max_ms);
}

static json_t *recording_of(const RecordingContext *recording_context)
{
    const RecordingContextTotals *totals = &recording_context->totals;
    return json_pack("{sI sI sI sI sI}", "complete", (json_int_t)totals->episodes_complete,
                     "incomplete", (json_int_t)totals->episodes_incomplete, "frames",
                     (json_int_t)totals->frames, "filled_frames", (json_int_t)totals->filled_frames,
                     "rows_queued", (json_int_t)recording_context->rows_queued);
}

static json_t *capture_of(const CapturePool *pool, const RecordingContext *recording_context)
{
    json_t *pids = json_array();
    for (int slot = 0; slot < pool->size; slot++)
        if (pool->slots[slot].worker)
            json_array_append_new(pids, json_integer(pool->slots[slot].worker->process.pid));
    return json_pack("{so sI sI sI sI}", "worker_pids", pids, "restarts",
                     (json_int_t)pool->restarts, "queued",
                     (json_int_t)recording_context->captures_queued, "written",
                     (json_int_t)recording_context->totals.captures, "dropped",
                     (json_int_t)recording_context->totals.captures_dropped);
}

void status_reply(void *object, Request *request)
{
    const DaemonView *view = object;
    const Server *server = view->server;
    size_t memory_bytes = 0;
    uv_resident_set_memory(&memory_bytes);
    json_t *status = json_pack(
        "{si ss ss sb sb sf sI sI}", "pid", (int)getpid(), "version", BUILD_VERSION, "address",
        view->address, "private", view->config->is_private, "stopping", server->matches.stopping,
        "uptime_s", (double)(clock_now_ns() - view->started_ns) / NS_PER_S, "memory_bytes",
        (json_int_t)memory_bytes, "connections", (json_int_t)server->connections.all.count);
    json_object_set_new(status, "heap_bytes", json_integer((json_int_t)malloc_used_bytes()));
    json_object_set_new(status, "revision", json_string(BUILD_REVISION));
    json_object_set_new(status, "requires_invites", json_boolean(view->config->requires_invites));
    json_object_set_new(status, "allows_local_users",
                        json_boolean(view->config->allows_local_users));
    json_object_set_new(status, "metrics_address",
                        view->config->serves_metrics ? json_string(view->metrics_address)
                                                     : json_null());
    json_object_set_new(status, "defaults", defaults_of(&server->config));
    json_object_set_new(status, "seats", seats_of(server));
    json_object_set_new(status, "ticks", ticks_of(server));
    json_object_set_new(status, "recording", recording_of(&server->recording_context));
    json_object_set_new(status, "disk", disk_watch_json(view->disk));
    json_object_set_new(status, "capture", capture_of(view->capture, &server->recording_context));
    request_reply(request, status);
}
