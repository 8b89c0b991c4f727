#include <math.h>

#include "client/cli/commands/commands.h"
#include "client/control/daemon_link.h"

static const Usage USAGE = {
    "simtrace status",
    "STORE",
    "Shows the seats, tick times, queues and drops of the store's daemon. Totals count from its "
    "start.",
    "simtrace status runs",
    1,
    1,
};

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_ticks(const json_t *ticks)
{
    if (number(ticks, "rate_hz") == 0) {
        puts("ticks      no realtime world has run");
        return;
    }
    printf("ticks      %.2f Hz for %.0f worlds; work %.2f ms median, %.2f p99, %.2f max; %.0f "
           "skipped\n",
           number(ticks, "rate_hz"), number(ticks, "worlds"), number(ticks, "work_p50_ms"),
           number(ticks, "work_p99_ms"), number(ticks, "work_max_ms"), number(ticks, "skipped"));
}

static void print_disk(const json_t *disk)
{
    printf("disk       %.0f MB free; new episodes are refused %s %.0f MB\n",
           floor(number(disk, "free_bytes") / 1e6),
           json_is_true(json_object_get(disk, "low")) ? "NOW, until there are" : "below",
           number(disk, "min_free_bytes") / 1e6);
}

static void print_status(const json_t *status)
{
    const json_t *seats = json_object_get(status, "seats");
    const json_t *recording = json_object_get(status, "recording");
    const json_t *capture = json_object_get(status, "capture");
    printf("daemon     pid %.0f on %s, up %.0f s, %.1f MB%s%s\n", number(status, "pid"),
           json_string_value(json_object_get(status, "address")), number(status, "uptime_s"),
           number(status, "memory_bytes") / 1e6,
           json_is_true(json_object_get(status, "requires_invites")) ? ", by invite only"
           : json_is_true(json_object_get(status, "allows_local_users"))
               ? ", open to every local user"
               : "",
           json_is_true(json_object_get(status, "stopping")) ? ", stopping" : "");
    printf("seats      %.0f playing of %.0f, %.0f saving, %.0f with their client away; %.0f "
           "connections\n",
           number(seats, "playing"), number(seats, "max"), number(seats, "saving"),
           number(seats, "away"), number(status, "connections"));
    print_ticks(json_object_get(status, "ticks"));
    printf("episodes   %.0f complete, %.0f incomplete since this daemon started\n",
           number(recording, "complete"), number(recording, "incomplete"));
    printf("frames     %.0f, of which %.0f filled; %.0f rows queued\n", number(recording, "frames"),
           number(recording, "filled_frames"), number(recording, "rows_queued"));
    printf("images     %.0f written, %.0f dropped, %.0f queued; %zu workers, %.0f restarts\n",
           number(capture, "written"), number(capture, "dropped"), number(capture, "queued"),
           json_array_size(json_object_get(capture, "worker_pids")), number(capture, "restarts"));
    print_disk(json_object_get(status, "disk"));
}

bool cli_status(Command *call, Error *error)
{
    DaemonLink daemon;
    if (!command_parse(call, &USAGE, NO_OPTIONS, error) ||
        !daemon_link_attach(&daemon, call->arguments.items[0], error))
        return false;
    if (!command_print_json(call, json_incref(daemon.status)))
        print_status(daemon.status);
    daemon_link_close(&daemon);
    return true;
}
