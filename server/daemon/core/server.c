#include "server/daemon/core/server.h"

#include <jansson.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/params.h"
#include "proto/recording_options.h"
#include "server/daemon/core/branch.h"
#include "server/daemon/core/connection.h"
#include "server/daemon/core/foyer.h"
#include "server/daemon/core/participant.h"
#include "server/daemon/core/prefetch.h"
#include "server/daemon/core/presence.h"
#include "server/daemon/core/ticket.h"
#include "server/scenarios/param_rules.h"

#define HOUSEKEEPING_INTERVAL_NS (100 * NS_PER_MS)
// Waiting joins, and then lockstep worlds, each get this long before the network is read again.
#define TURNS_BUDGET_NS (2 * NS_PER_MS)
// Beyond `max_seats`, for episodes that have ended and are being saved.
#define SEATS_SAVING_MAX 8192

Server *server_create(const ServerConfig *config, const Ports *ports)
{
    Server *server = memory_new(1, sizeof *server);
    server->config = *config;
    server->ports = *ports;
    server->recorder.ports = &server->ports;
    return server;
}

void server_destroy(Server *server)
{
    assert(server_has_stopped(server));
    tickets_forget_spent(server, 0);
    map_free(&server->tickets);
    studies_free(server);
    recorder_free(&server->recorder);
    snapshot_free(&server->snapshot);
    array_free(&server->entry);
    free(server);
}

static void keep_house(Server *server, int64_t now_ns)
{
    server->housekeeping_due_ns = now_ns + HOUSEKEEPING_INTERVAL_NS;
    list_for_each (connection, &server->connections, Connection, link)
        connection_check_greeted(connection, now_ns);
    tickets_expire_absent(server, now_ns);
    // They may be waiting only for time to pass.
    list_for_each (match, &server->shared_matches, Match, shared_link)
        if (match->pace == PACE_LOCKSTEP)
            match_wake(match);
    list_for_each (seat, &server->seats, Seat, server_link)
        if (seat->recording)
            recording_flush_if_due(seat->recording, now_ns);
    if (!server->stopping)
        recorder_retry_abandons(&server->recorder);
}

static void tick(Server *server, int64_t now_ns)
{
    list_for_each (match, &server->realtime_matches, Match, realtime_link) {
        prefetch_next_ticks(match);
        match_tick(match);
    }
    ticker_record_tick(&server->ticker, now_ns, ports_now_ns(&server->ports));
}

static void give_turns(Server *server, int64_t until_ns)
{
    if (!recorder_is_congested(&server->recorder))
        list_splice(&server->awake_matches, &server->held_matches);
    while (server->awake_matches.count > 0) {
        match_take_turn(LIST_ITEM(list_pop(&server->awake_matches), Match, queue_link));
        if (ports_now_ns(&server->ports) >= until_ns)
            return;
    }
}

static int64_t end_of_turn_ns(const Server *server)
{
    return MIN(ports_now_ns(&server->ports) + TURNS_BUDGET_NS, ticker_due_ns(&server->ticker));
}

int64_t server_update(Server *server)
{
    int64_t now_ns = ports_now_ns(&server->ports);
    if (now_ns >= ticker_due_ns(&server->ticker))
        tick(server, now_ns);
    if (now_ns >= server->housekeeping_due_ns)
        keep_house(server, now_ns);
    int64_t foyer_due_ns = foyer_update(server, end_of_turn_ns(server));
    give_turns(server, end_of_turn_ns(server));
    branches_update(server);
    presence_update(server);
    ticker_set_running(&server->ticker, server->realtime_matches.count > 0, now_ns);

    list_for_each (connection, &server->connections, Connection, link)
        if (!connection_dismiss_if_stopped(connection))
            outbox_flush(&connection->outbox);
    if (server->awake_matches.count > 0)
        return now_ns;
    return MIN(MIN(server->housekeeping_due_ns, foyer_due_ns), ticker_due_ns(&server->ticker));
}

void server_stop(Server *server, Status status)
{
    if (server->stopping)
        return;
    server->stopping = true;
    tickets_expire_absent(server, INT64_MAX);
    list_for_each (seat, &server->seats, Seat, server_link)
        seat_request_end(seat, (SeatEnding){END_MANUAL_ABORT, status});
    list_for_each (match, &server->matches, Match, server_link)
        match_wake(match);
    recorder_retry_abandons(&server->recorder);
}

bool server_has_stopped(const Server *server)
{
    return server->stopping && server->seats.count == 0 && server->connections.count == 0 &&
           server->matches.count == 0 && server->branches_catching_up == 0 &&
           server->recorder.abandons_out == 0;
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
                      : server->ports.find_scenario(server->ports.context, setup->scenario, error);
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
        if (match->director.scenario == scenario)
            director_offer_reload(&match->director, path, source);
}

bool server_still_needs(const Server *server, const char *episode_id)
{
    list_for_each (match, &server->matches, Match, server_link)
        array_for_each (id, &match->departed)
            if (text_equal(*id, episode_id))
                return true;
    return false;
}
