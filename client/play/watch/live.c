#include "client/play/watch/live.h"

#include <inttypes.h>

#include "client/lib/client.h"
#include "common/base/text.h"

#define RESULT_NS (2 * NS_PER_S)
#define ASK_SPACING_NS (300 * NS_PER_MS)

static const KeyHelp KEYS[] = {
    {"previous, next running episode", {BUTTON_P, BUTTON_N}},
    {0},
};

bool live_start(Live *live, SimtraceClient *client, Viewer *viewer, const char *episode_id,
                Error *error)
{
    SimtraceError problem;
    *live = (Live){client, viewer, simtrace_follow(client, episode_id, 0, &problem),
                   .wanted = episode_id};
    return live->seat || error_input(error, "%s", problem.message);
}

void live_free(Live *live)
{
    snapshot_buffer_free(&live->snapshots);
}

// It fails only if the connection has, which the next poll reports.
static void follow(Live *live, const char *episode_id, int offset)
{
    if (live->seat)
        simtrace_abort(live->seat);
    live->seat = simtrace_follow(live->client, episode_id, offset, NULL);
    live->snapshots.count = 0;
}

void live_handle_input(Live *live, const InputEvent *input_event)
{
    viewer_handle_input(live->viewer, input_event);
    if (input_event->kind == INPUT_EVENT_PRESS &&
        (input_event->button == BUTTON_N || input_event->button == BUTTON_P) &&
        live->snapshots.count > 0)
        follow(live, live->shown, input_event->button == BUTTON_N ? 1 : -1);
}

// The seat has only its newest scene, so of several states that came at once the last is kept.
static void on_state(Live *live)
{
    const char *episode_id = simtrace_seat_episode_id(live->seat);
    live->episodes += !text_equal(live->shown, episode_id);
    TEXT_COPY(live->shown, episode_id);
    live->lens = (CameraDef){simtrace_seat_fov_deg(live->seat)};
    snapshot_buffer_add(&live->snapshots, live->seat->state.frame, pawn_camera(&live->seat->pawn),
                        &live->seat->scene);
}

static bool on_closed(Live *live, const SimtraceOutcome *outcome, Error *error)
{
    if (live->seat && live->seat->has_state) {
        live->ending = hud_ending_of(live->seat);
        live->ending_ns = 0;
    }
    live->seat = NULL;
    live->snapshots.count = 0;
    if (!text_equal(outcome->code, "not_running"))
        return text_equal(outcome->code, "watched") || error_failed(error, "%s", outcome->message);
    return !live->wanted || error_input(error,
                                        "%s is not running on the server. Leave the id out to "
                                        "follow the newest, or watch it from the store",
                                        live->wanted);
}

bool live_update(Live *live, int64_t now_ns, Error *error)
{
    if (!live->seat && now_ns - live->asked_ns > ASK_SPACING_NS) {
        live->asked_ns = now_ns;
        follow(live, NULL, 0);
    }
    SimtraceEvent event;
    SimtraceError problem;
    while (simtrace_poll(live->client, 0, &event, &problem)) {
        if (event.type == SIMTRACE_EVENT_NONE)
            return true;
        if (event.seat != live->seat)
            continue;
        if (event.type == SIMTRACE_EVENT_STATE)
            on_state(live);
        if (event.type == SIMTRACE_EVENT_CLOSED && !on_closed(live, &event.outcome, error))
            return false;
        live->has_answer = true;
        live->wanted = NULL;
    }
    return error_failed(error, "%s", problem.message);
}

static void describe_episode(const Live *live, Hud *hud)
{
    const SimtraceSeat *seat = live->seat;
    hud_add(&hud->left, HUD_GOOD, "live  %s", seat->joined.client_name);
    hud_add(&hud->left, HUD_TEXT, "%s  seed %" PRId64 "  frame %d", MODE_NAMES[seat->joined.mode],
            seat->joined.seed, MAX(seat->state.frame, 0));
    hud_add_shots(hud, &seat->state, &seat->scene);
    hud_add_scores(hud, &seat->latest_snapshot, seat->joined.pawn, &seat->scene);
    hud_add_task(hud, seat);
    hud_add_connection(hud, simtrace_ping_ms(live->client), seat->state.filled_frames);
    if (seat->state.frame < 0)
        hud_add(&hud->left, HUD_DIM, "not started yet");
    hud->has_crosshair = true;
}

void live_draw(Live *live, Screen *screen, int64_t now_ns)
{
    double elapsed_s = (double)(now_ns - live->drawn_ns) / NS_PER_S;
    live->drawn_ns = now_ns;
    bool has_world = live->snapshots.count > 0;
    TEXT_FORMAT(screen->title, "SimTrace: live, %s", has_world ? live->shown : "waiting");

    Hud hud = {0};
    int height = screen->image.height;
    if (has_world) {
        InterpolatedView view = snapshot_buffer_advance(&live->snapshots, elapsed_s);
        viewer_draw_world(live->viewer, screen, &view, live->lens, height, now_ns);
        describe_episode(live, &hud);
    } else if (screen_clear(screen, now_ns)) {
        hud.headline = "Waiting for an episode";
    } else {
        return;
    }
    live->ending_ns = live->ending_ns ? live->ending_ns : now_ns;
    if (now_ns - live->ending_ns < RESULT_NS)
        hud.task.ending = live->ending;
    if (!simtrace_is_connected(live->client)) {
        hud.headline = "Connection lost";
        hud.detail = "Trying again.";
    }
    viewer_draw_hud(live->viewer, screen, &hud, KEYS, height);
}
