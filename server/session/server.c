#include "server/session/server.h"

#include <jansson.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/messages/params.h"
#include "proto/messages/recording_options.h"
#include "server/scenario/param_rules.h"
#include "server/session/branch.h"
#include "server/session/connection.h"
#include "server/session/join_queue.h"
#include "server/session/prefetch.h"
#include "server/session/presence.h"
#include "server/session/seat_session.h"
#include "server/study/participant.h"

#define HOUSEKEEPING_INTERVAL_NS (100 * NS_PER_MS)
// Waiting joins, and then lockstep worlds, each get this long before the network is read again.
#define TURNS_BUDGET_NS (2 * NS_PER_MS)
// Beyond `max_seats`, for episodes that have ended and are being saved.
#define SEATS_SAVING_MAX 8192

Server *server_create(const ServerConfig *config, const ServerIo *io)
{
    Server *server = memory_new(1, sizeof *server);
    server->config = *config;
    server->io = *io;
    server->recording_context.io = &server->io;
    return server;
}

void server_destroy(Server *server)
{
    assert(server_has_stopped(server));
    sessions_forget_ended(server, 0);
    map_free(&server->sessions);
    studies_free(server);
    recording_context_free(&server->recording_context);
    snapshot_free(&server->snapshot);
    array_free(&server->entry);
    free(server);
}

static void run_housekeeping(Server *server, int64_t now_ns)
{
    server->housekeeping_due_ns = now_ns + HOUSEKEEPING_INTERVAL_NS;
    list_for_each (connection, &server->connections, Connection, link)
        connection_check_greeted(connection, now_ns);
    sessions_expire_absent(server, now_ns);
    // They may be waiting only for time to pass.
    list_for_each (match, &server->shared_matches, Match, shared_link)
        if (match->pace == PACE_LOCKSTEP)
            match_wake(match);
    list_for_each (seat, &server->seats, Seat, server_link)
        if (seat->recording)
            recording_flush_if_due(seat->recording, now_ns);
    if (!server->stopping)
        recording_context_retry_abandons(&server->recording_context);
}

static void tick(Server *server, int64_t now_ns)
{
    list_for_each (match, &server->realtime_matches, Match, realtime_link) {
        prefetch_next_ticks(match);
        match_tick(match);
    }
    tick_clock_record_tick(&server->tick_clock, now_ns, server_io_now_ns(&server->io));
}

static void give_turns(Server *server, int64_t until_ns)
{
    if (!recording_context_is_congested(&server->recording_context))
        list_splice(&server->awake_matches, &server->held_matches);
    while (server->awake_matches.count > 0) {
        match_take_turn(LIST_ITEM(list_pop(&server->awake_matches), Match, queue_link));
        if (server_io_now_ns(&server->io) >= until_ns)
            return;
    }
}

static int64_t end_of_turn_ns(const Server *server)
{
    return MIN(server_io_now_ns(&server->io) + TURNS_BUDGET_NS,
               tick_clock_due_ns(&server->tick_clock));
}

int64_t server_update(Server *server)
{
    int64_t now_ns = server_io_now_ns(&server->io);
    if (now_ns >= tick_clock_due_ns(&server->tick_clock))
        tick(server, now_ns);
    if (now_ns >= server->housekeeping_due_ns)
        run_housekeeping(server, now_ns);
    int64_t join_queue_due_ns = join_queue_update(server, end_of_turn_ns(server));
    give_turns(server, end_of_turn_ns(server));
    branches_update(server);
    presence_update(server);
    tick_clock_set_running(&server->tick_clock, server->realtime_matches.count > 0, now_ns);

    list_for_each (connection, &server->connections, Connection, link)
        if (!connection_kick_if_stopped(connection))
            send_buffer_flush(&connection->send_buffer);
    if (server->awake_matches.count > 0)
        return now_ns;
    return MIN(MIN(server->housekeeping_due_ns, join_queue_due_ns),
               tick_clock_due_ns(&server->tick_clock));
}

void server_stop(Server *server, Status status)
{
    if (server->stopping)
        return;
    server->stopping = true;
    sessions_expire_absent(server, INT64_MAX);
    list_for_each (seat, &server->seats, Seat, server_link)
        seat_request_end(seat, (SeatEnding){END_MANUAL_ABORT, status});
    list_for_each (match, &server->matches, Match, server_link)
        match_wake(match);
    recording_context_retry_abandons(&server->recording_context);
}

bool server_has_stopped(const Server *server)
{
    return server->stopping && server->seats.count == 0 && server->connections.count == 0 &&
           server->matches.count == 0 && server->branches_catching_up == 0 &&
           server->recording_context.abandons_out == 0;
}

static bool settle_capture(const Server *server, CaptureSettings *capture, bool wants_images,
                           Error *error)
{
    CaptureSettings defaults = server->config.capture;
    if (!capture_settings_check(*capture, error))
        return false;
    if (wants_images && defaults.every == 0 && (capture->width || capture->every))
        return error_input(error, "this server draws no images. Start it without --no-capture");
    *capture = wants_images ? capture_settings_or(*capture, defaults) : (CaptureSettings){0};
    return true;
}

bool server_check_settings(const char *settings, Error *error)
{
    json_t *value = json_loads(settings, 0, NULL);
    bool is_object = json_is_object(value);
    json_decref(value);
    return is_object || error_input(error, "settings must be a JSON object");
}

static bool settle_setup(const Server *server, EpisodeSetup *setup, bool wants_images, Error *error)
{
    if (!setup->tag[0])
        TEXT_COPY(setup->tag, server->config.tag);
    if (!setup->settings[0])
        TEXT_COPY(setup->settings, "{}");
    return (setup->seed >= 0 || error_input(error, "a seed cannot be negative")) &&
           server_check_settings(setup->settings, error) &&
           settle_capture(server, &setup->capture, wants_images, error);
}

bool server_admit(const Server *server, EpisodeSetup *setup, bool wants_images, Refusal *refusal)
{
    size_t max_seats = (size_t)server->config.max_seats;
    if (server->stopping) {
        refusal->code = "stopping";
        error_set(&refusal->error, ERROR_FAILED, "the server is stopping");
        return false;
    }
    if (server->seats_playing >= max_seats || server->seats.count >= max_seats + SEATS_SAVING_MAX) {
        refusal->code = "full";
        error_set(
            &refusal->error, ERROR_FAILED,
            "the server is full, with %zu seat%s. Wait, or start it with a higher --max-seats",
            max_seats, text_plural((int64_t)max_seats));
        return false;
    }
    refusal->code = "invalid";
    return settle_setup(server, setup, wants_images, &refusal->error);
}

bool server_has_space(const Server *server, Refusal *refusal)
{
    if (!server->shortage || server->shortage->kind == ERROR_NONE)
        return true;
    *refusal = (Refusal){"no_space", *server->shortage};
    return false;
}

const Scenario *server_find_scenario(const Server *server, EpisodeSetup *setup, Error *error)
{
    const Scenario *scenario = server->config.scenario;
    if (!setup->scenario[0])
        TEXT_COPY(setup->scenario, scenario->name);
    bool is_default = text_equal(setup->scenario, scenario->name);
    if (!params_settle(setup->params, is_default ? server->config.params : "", error))
        return NULL;
    return is_default ? scenario
                      : server->io.find_scenario(server->io.context, setup->scenario, error);
}

const Scenario *server_settle_scenario(const Server *server, EpisodeSetup *setup, Error *error)
{
    const Scenario *scenario = server_find_scenario(server, setup, error);
    if (!scenario || !scenario->param_rules)
        return scenario;
    return param_rules_apply(scenario->param_rules, scenario->name, setup->params, error) ? scenario
                                                                                          : NULL;
}

void server_layouts_scanned(Server *server)
{
    list_for_each (match, &server->matches, Match, server_link)
        if (!match->has_layout_seed)
            match_wake(match);
}

void server_reload_script(Server *server, const Scenario *scenario, const char *path, Asset *source)
{
    list_for_each (match, &server->matches, Match, server_link)
        if (match->world_runner.scenario == scenario)
            world_runner_offer_reload(&match->world_runner, path, source);
}

bool server_still_needs(const Server *server, const char *episode_id)
{
    list_for_each (match, &server->matches, Match, server_link)
        array_for_each (id, &match->departed)
            if (text_equal(*id, episode_id))
                return true;
    return false;
}
