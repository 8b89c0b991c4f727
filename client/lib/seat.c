// What a seat says to the server.
#include "client/lib/client.h"
#include "common/base/text.h"
#include "proto/recording_options.h"

// A realtime action travels again with this many later ones, in case its packet is lost.
#define REPEATS 2

void client_seat_announce(SimtraceSeat *seat)
{
    Outbox *outbox = &seat->client->link.outbox;
    seat->in_step = false;
    if (!seat->joined.token[0]) {
        outbox_send(outbox, &MESSAGE_JOIN, &seat->join);
        return;
    }
    Resume resume = {.seat = seat->join.seat};
    TEXT_COPY(resume.token, seat->joined.token);
    outbox_send(outbox, &MESSAGE_RESUME, &resume);
}

static bool make_join(const SimtraceJoinOptions *options, Join *join, Error *error)
{
    *join = (Join){.capture = !options->no_capture, .lead = options->lead};
    EpisodeSetup *setup = &join->setup;
    setup->seed = options->seed;
    setup->mode = options->human ? MODE_HUMAN : MODE_BOT;
    setup->pace = options->pace == SIMTRACE_PACE_REALTIME ? PACE_REALTIME : PACE_LOCKSTEP;
    setup->capture = (CaptureSettings){options->width, options->height, options->capture_every};
    if (options->lead < 0 || options->lead > ACTION_WINDOW)
        return error_input(error, "lead must be from 1 to %d", ACTION_WINDOW);
    return user_text_copy(setup->scenario, NAME_SIZE, options->scenario, "the scenario", error) &&
           user_text_copy(setup->tag, TAG_SIZE, options->tag, "the tag", error) &&
           user_text_copy(setup->settings, SETTINGS_SIZE, options->settings, "the settings",
                          error) &&
           capture_settings_check(setup->capture, error);
}

SimtraceSeat *simtrace_join(SimtraceClient *client, const SimtraceJoinOptions *options,
                            SimtraceError *error)
{
    const SimtraceJoinOptions defaults = {0};
    options = options ? options : &defaults;
    Join join;
    Error problem;
    bool failed = client->link.state == UPLINK_FAILED;
    if (failed || !make_join(options, &join, &problem)) {
        client_report(failed ? &client->link.error : &problem, error);
        return NULL;
    }
    SimtraceSeat *seat = memory_new(1, sizeof *seat);
    seat->client = client;
    seat->user_data = options->user_data;
    seat->join = join;
    seat->join.seat = ++client->last_number;
    seat->state.frame = seat->state.last_shot_actor = seat->seen_world_frame = -1;
    list_append(&client->seats, &seat->link);
    map_put(&client->open_seats, (uint64_t)seat->join.seat, seat);
    if (client->link.state == UPLINK_UP)
        client_seat_announce(seat);
    return seat;
}

void client_seat_destroy(SimtraceSeat *seat)
{
    list_unlink(&seat->link);
    scene_free(&seat->scene);
    free(seat);
}

static bool can_send(const SimtraceSeat *seat)
{
    return seat->in_step && seat->client->link.state == UPLINK_UP;
}

// Sends the unplayed actions from `first_frame` on.
static void send_actions(SimtraceSeat *seat, int32_t first_frame, Channel channel)
{
    ActionRun run;
    run.seat = seat->join.seat;
    run.seen_world_frame = seat->seen_world_frame;
    run.first_frame = MAX(first_frame, seat->state.frame + 1);
    run.count = seat->next_action_frame - run.first_frame;
    if (run.count <= 0 || !can_send(seat))
        return;
    for (int32_t i = 0; i < run.count; i++)
        run.actions[i] = seat->actions[(run.first_frame + i) % ACTION_WINDOW];
    Bytes *entry = &seat->client->entry;
    entry->count = 0;
    action_run_put(entry, &run);
    outbox_add_entry(&seat->client->link.outbox, channel, bytes_span(entry));
}

static void send_abort(SimtraceSeat *seat)
{
    if (seat->aborted && can_send(seat))
        outbox_send(&seat->client->link.outbox, &MESSAGE_ABORT, &(Abort){seat->join.seat});
}

void client_seat_catch_up(SimtraceSeat *seat)
{
    seat->in_step = true;
    send_actions(seat, 0, CHANNEL_RELIABLE);
    send_abort(seat);
}

static bool take_action(SimtraceSeat *seat, const SimtraceAction *given, Error *error)
{
    Action action;
    const double axes[] = {given->move_right, given->move_forward, given->look_yaw,
                           given->look_pitch};
    int32_t frame = MAX(seat->next_action_frame, seat->state.frame + 1);
    if (!action_from_numbers(axes, given->jump, given->fire, &action))
        return error_input(error, "the action has a NaN or an infinity");
    if (seat->ended || seat->aborted || seat->state.last)
        return true;
    if (!seat->has_state)
        return error_input(error, "the seat has no state yet. Wait for its first event");
    if (frame > seat->state.frame + ACTION_WINDOW)
        return error_input(error, "%d actions are waiting already. Call simtrace_poll",
                           ACTION_WINDOW);

    seat->actions[frame % ACTION_WINDOW] = action;
    seat->next_action_frame = frame + 1;
    // A realtime world that has not started sends nothing that would prompt a repeat.
    if (seat->join.setup.pace == PACE_REALTIME && seat->state.frame >= 0)
        send_actions(seat, frame - REPEATS, CHANNEL_UNRELIABLE);
    else
        send_actions(seat, frame, CHANNEL_RELIABLE);
    return true;
}

bool simtrace_act(SimtraceSeat *seat, const SimtraceAction *action, SimtraceError *error)
{
    Error problem;
    return take_action(seat, action, &problem) || client_report(&problem, error);
}

void simtrace_abort(SimtraceSeat *seat)
{
    if (seat->ended || seat->aborted)
        return;
    seat->aborted = true;
    send_abort(seat);
}
