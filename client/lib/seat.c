// A seat's lifetime: joining, following, resuming and freeing.
#include <sodium.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "common/base/text.h"
#include "common/scene/scene_copy.h"
#include "common/sim/world.h"
#include "proto/messages/recording_options.h"

void client_seat_send_join(SimtraceSeat *seat)
{
    SendBuffer *send_buffer = &seat->client->link.send_buffer;
    seat->is_synced = false;
    if (seat->is_follower) {
        if (seat->has_joined) {
            TEXT_COPY(seat->follow.episode_id, seat->joined.episode_id);
            seat->follow.offset = 0;
        }
        send_buffer_send(send_buffer, &MESSAGE_FOLLOW, &seat->follow);
    } else if (seat->has_joined || seat->is_resumed) {
        Resume resume = {.seat = seat->join.seat};
        TEXT_COPY(resume.token, seat->joined.token);
        send_buffer_send(send_buffer, &MESSAGE_RESUME, &resume);
    } else {
        send_buffer_send(send_buffer, &MESSAGE_JOIN, &seat->join);
    }
}

// `follow` is NULL for a seat that plays, and `token` for one that is new.
static SimtraceSeat *add_seat(SimtraceClient *client, const Join *join, const Follow *follow,
                              const char *token, SimtraceError *error)
{
    if (client->link.state == SERVER_CONNECTION_FAILED) {
        client_error_to_public(&client->link.error, error);
        return NULL;
    }
    SimtraceSeat *seat = memory_new(1, sizeof *seat);
    seat->client = client;
    seat->join = *join;
    seat->is_follower = follow != NULL;
    seat->is_resumed = token != NULL;
    TEXT_COPY(seat->joined.token, token ? token : "");
    seat->follow = follow ? *follow : (Follow){0};
    seat->join.seat = seat->follow.seat = ++client->last_number;
    seat->pacer = pacer_create(join->lead, join->from_episode_id[0] ? join->from_frame : 0);
    seat->state.frame = seat->predicted_frame = seat->seen_world_frame = -1;
    seat->state.last_shot_actor = ACTOR_NONE;
    list_append(&client->seats, &seat->link);
    map_put(&client->open_seats, (uint64_t)seat->join.seat, seat);
    if (client->link.state == SERVER_CONNECTION_UP)
        client_seat_send_join(seat);
    return seat;
}

// If `joined` is lost, the repeated join then gets the same seat, which may be the only one free.
static void choose_token(Join *join)
{
    uint8_t secret[(TOKEN_SIZE - 1) / 2];
    bool may_lack_room = join->setup.match_name[0] || join->setup.mode == MODE_HUMAN;
    if (may_lack_room && !join->from_episode_id[0] && getentropy(secret, sizeof secret) == 0)
        sodium_bin2hex(join->token, TOKEN_SIZE, secret, sizeof secret);
}

static bool make_join(const SimtraceJoinOptions *options, Join *join, Error *error)
{
    *join = (Join){.capture = !options->no_capture,
                   .lead = options->lead,
                   options->notes,
                   options->match_size,
                   .from_frame = options->from_frame};
    EpisodeSetup *setup = &join->setup;
    setup->seed = options->seed;
    setup->mode = options->human ? MODE_HUMAN : MODE_BOT;
    setup->pace = options->pace == SIMTRACE_PACE_REALTIME ? PACE_REALTIME : PACE_LOCKSTEP;
    setup->capture = (CaptureSettings){options->width, options->height, options->capture_every};
    if (options->lead < 0 || options->lead > ACTION_WINDOW)
        return error_input(error, "lead must be from 1 to %d", ACTION_WINDOW);
    return user_text_copy(setup->scenario, NAME_SIZE, options->scenario, "the scenario", error) &&
           user_text_copy(setup->params, SETTINGS_SIZE, options->params, "the params", error) &&
           user_text_copy(setup->match_name, NAME_SIZE, options->match, "the match's name",
                          error) &&
           user_text_copy(join->from_episode_id, ID_SIZE, options->from_episode_id,
                          "the episode's id", error) &&
           user_text_copy(setup->tag, TAG_SIZE, options->tag, "the tag", error) &&
           user_text_copy(setup->settings, SETTINGS_SIZE, options->settings, "the settings",
                          error) &&
           capture_settings_check(setup->capture, error);
}

// A realtime seat acts on its predictions, which unknown rules of movement would make wrong.
static bool check_can_predict(const SimtraceClient *client, const Join *join, Error *error)
{
    int version = client->link.welcome.sim_version;
    return join->setup.pace != PACE_REALTIME || sim_version_is_known(version) ||
           error_failed(
               error,
               "the client has sim_version %d and the server needs %d, so they cannot play "
               "in real time. Upgrade the client",
               SIM_VERSION, version);
}

bool simtrace_set_fov(SimtraceClient *client, double fov_deg, SimtraceError *error)
{
    Error problem;
    if (!camera_check((CameraDef){fov_deg}, &problem))
        return client_error_to_public(&problem, error);
    client->camera.fov_deg = fov_deg;
    return true;
}

SimtraceSeat *simtrace_join(SimtraceClient *client, const SimtraceJoinOptions *options,
                            SimtraceError *error)
{
    return client_join(client, options, NULL, error);
}

SimtraceSeat *client_join(SimtraceClient *client, const SimtraceJoinOptions *options,
                          const BranchPoint *repeats, SimtraceError *error)
{
    const SimtraceJoinOptions defaults = {0};
    options = options ? options : &defaults;
    Join join;
    Error problem;
    if (!make_join(options, &join, &problem) || !check_can_predict(client, &join, &problem)) {
        client_error_to_public(&problem, error);
        return NULL;
    }
    join.camera = client->camera;
    join.events = client->wants_events;
    if (repeats)
        join.repeats = *repeats;
    choose_token(&join);
    SimtraceSeat *seat = add_seat(client, &join, NULL, NULL, error);
    if (seat)
        seat->user_data = options->user_data;
    return seat;
}

SimtraceSeat *client_resume(SimtraceClient *client, const SimtraceJoinOptions *options,
                            const char *token, SimtraceError *error)
{
    Join join;
    Error problem;
    if (make_join(options, &join, &problem) && check_can_predict(client, &join, &problem))
        return add_seat(client, &join, NULL, token, error);
    client_error_to_public(&problem, error);
    return NULL;
}

SimtraceSeat *client_find_layout(SimtraceClient *client, const SimtraceJoinOptions *options,
                                 SimtraceError *error)
{
    SimtraceJoinOptions course = {options->scenario, options->seed, .params = options->params};
    Join join;
    Error problem;
    if (!make_join(&course, &join, &problem)) {
        client_error_to_public(&problem, error);
        return NULL;
    }
    join.find_layout = true;
    return add_seat(client, &join, NULL, NULL, error);
}

SimtraceSeat *simtrace_follow(SimtraceClient *client, const char *episode_id, int offset,
                              SimtraceError *error)
{
    Follow follow = {.offset = offset};
    Error problem;
    if (user_text_copy(follow.episode_id, ID_SIZE, episode_id, "the episode's id", &problem))
        return add_seat(client, &(Join){0}, &follow, NULL, error);
    client_error_to_public(&problem, error);
    return NULL;
}

void client_seat_set_settings(SimtraceSeat *seat, const char *settings)
{
    SeatSettings message = {seat->join.seat};
    TEXT_COPY(message.settings, settings);
    if (seat->client->link.state == SERVER_CONNECTION_UP)
        send_buffer_send(&seat->client->link.send_buffer, &MESSAGE_SETTINGS, &message);
}

const char *simtrace_seat_scenario(const SimtraceSeat *seat)
{
    return seat->joined.scenario;
}

const char *simtrace_seat_match_id(const SimtraceSeat *seat)
{
    return seat->joined.match_id;
}

int simtrace_seat_match_size(const SimtraceSeat *seat)
{
    return MAX(seat->joined.match_size, 1);
}

bool simtrace_seat_script_error(const SimtraceSeat *seat, SimtraceScriptError *error)
{
    const ScriptFailure *failure = seat->script_failure;
    if (failure)
        *error = (SimtraceScriptError){failure->file, failure->message, failure->line,
                                       failure->sim_frame, seat->joined.seed};
    return failure != NULL;
}

// A branch that has played no frame of its own is not kept, so its parent stands in for it.
BranchPoint client_seat_branch_point(const SimtraceSeat *seat)
{
    const Join *join = &seat->join;
    BranchPoint point = {.frames = seat->state.frame + 1};
    TEXT_COPY(point.episode_id, point.frames <= join->from_frame       ? join->from_episode_id
                                : point.frames <= join->repeats.frames ? join->repeats.episode_id
                                                                       : seat->joined.episode_id);
    return point.episode_id[0] && point.frames > 0 ? point : (BranchPoint){0};
}

SimtraceSeat *client_seat_copy(const SimtraceSeat *seat)
{
    SimtraceSeat *copy = memory_copy(seat, sizeof *seat);
    copy->link = (Link){0};
    scene_unshare(&copy->scene);
    array_unshare(&copy->latest_snapshot.pawns);
    array_unshare(&copy->latest_snapshot.actors);
    copy->shown_scene = (Scene){0};
    array_unshare(&copy->others);
    extrapolator_unshare(&copy->extrapolator);
    movers_unshare(&copy->movers);
    movers_unshare(&copy->mover_history);
    pointer_unshare(&copy->script_failure);
    pointer_unshare(&copy->buttons);
    pointer_unshare(&copy->task);
    if (copy->task)
        array_unshare(&copy->task->events);
    return copy;
}

void client_seat_destroy(SimtraceSeat *seat)
{
    list_unlink(&seat->link);
    scene_free(&seat->scene);
    snapshot_free(&seat->latest_snapshot);
    scene_free(&seat->shown_scene);
    array_free(&seat->others);
    extrapolator_free(&seat->extrapolator);
    movers_free(&seat->movers);
    movers_free(&seat->mover_history);
    free(seat->script_failure);
    free(seat->buttons);
    if (seat->task)
        array_free(&seat->task->events);
    free(seat->task);
    free(seat);
}
